"""Accepting an experiment."""

import secrets
from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from backend.experiments.limits import Stored, unpack
from backend.experiments.models import Entry, Experiment
from backend.jobs import queue
from backend.setups.preparation import ensure_preparing
from backend.targets.models import Target
from simulation.engines.registry import find_engine
from simulation.errors import InputError

MAX_TARGETS = 200
MAX_TRIALS = 100
MAX_TOTAL_TRIALS = 2000


def find_targets(ids: Sequence[int]) -> list[Target]:
    found = Target.objects.select_related("setup").in_bulk(ids)
    if missing := [str(pk) for pk in ids if pk not in found]:
        raise InputError(f"There is no target with the id {', '.join(missing)}.")
    if len(found) < len(ids):
        raise InputError("A target is listed twice. Ask for more trials instead.")
    if len({target.setup_id for target in found.values()}) > 1:
        raise InputError("The targets belong to different setups. An experiment has one.")
    return [found[pk] for pk in ids]


def submit_experiment(
    owner: User,
    *,
    targets: Sequence[int],
    decoder: str,
    engine: str,
    trials: int,
    seed: int | None = None,
    controls: bool | None = None,
    title: str = "",
    limits: Stored | None = None,
    on_leaderboard: bool = False,
    confirms: Experiment | None = None,
) -> Experiment:
    """Queue it. If its setup or decoder is not ready, it waits for them."""
    if len(targets) * trials > MAX_TOTAL_TRIALS:
        raise InputError(
            f"That is {len(targets) * trials} trials. An experiment may have {MAX_TOTAL_TRIALS} at "
            "most."
        )
    chosen, slow = find_targets(targets), find_engine(engine).slow
    setup, others = chosen[0].setup, len(chosen) - 1
    stored = setup.find_decoder(decoder)
    unpack(limits or {}, setup.spec)
    with transaction.atomic():
        ensure_preparing(setup)
        experiment = Experiment.objects.create(
            setup=setup,
            owner=owner,
            title=title
            or (f"{chosen[0].name[:180]} and {others} more" if others else chosen[0].name),
            decoder_kind=stored.kind if stored else decoder,
            decoder=stored,
            limits=limits or {},
            on_leaderboard=on_leaderboard,
            confirms=confirms,
            engine=engine,
            trials=trials,
            seed=secrets.randbits(31) if seed is None else seed,
            controls=not slow if controls is None else controls,
            job=queue.submit(
                "verify", "slow-engines" if slow or on_leaderboard else "verification"
            ),
        )
        Entry.objects.bulk_create(
            Entry(experiment=experiment, index=i, target=t) for i, t in enumerate(chosen)
        )
    return experiment
