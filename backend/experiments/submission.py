"""Accepting an experiment: a new one, or an earlier one again."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from backend import RELEASE
from backend.decoders.names import find_decoder
from backend.errors import NotReadyError
from backend.experiments import own_light, privacy
from backend.experiments.limits import Stored, for_target, unpack
from backend.experiments.models import OWN_LIGHT, Entry, Experiment, Pattern, Tag
from backend.fitting.preparation import ensure_preparing
from backend.jobs import queue
from backend.setups.models import SetupRow
from backend.storage.files import new_file
from backend.web.requests import fresh_seed
from simulation.engines.registry import ENGINES, find_engine
from simulation.errors import InputError
from simulation.light import Timing

MAX_TARGETS = 200
MAX_TRIALS = 100
MAX_TOTAL_TRIALS = 2000
MAX_FILM_MS = 600_000
#: A trial cannot give up its turn, so longer ones wait where no quick verification does.
_LONGEST_QUICK_MS = 5000
_INHERITED = (
    *("setup", "title", "regional", "decoder_kind", "decoder", "origin", "limits"),
    *("engine", "trials", "controls"),
)


def check_size(targets: int, trials: int, film_ms: int = 0) -> None:
    if trials * film_ms > MAX_FILM_MS:
        raise InputError(
            f"That is {trials * film_ms / 1000:g} s of light. An experiment may have "
            f"{MAX_FILM_MS // 1000} s at most, so ask for {MAX_FILM_MS // film_ms} trials or fewer."
        )
    if targets * trials > MAX_TOTAL_TRIALS:
        raise InputError(
            f"That is {targets * trials} trials. An experiment may have {MAX_TOTAL_TRIALS} at most."
        )


def set_tags(experiment: Experiment, names: Sequence[str]) -> None:
    experiment.tags.all().delete()
    spelt = {name.casefold(): name for name in reversed(names)}
    Tag.objects.bulk_create(Tag(experiment=experiment, name=spelt[key], key=key) for key in spelt)


@transaction.atomic
def _queue(
    entries: list[Entry],
    tags: Sequence[str],
    *,
    seed: int | None = None,
    in_background: bool = False,
    **fields: Any,
) -> Experiment:
    """If its setup or decoder is not ready, it waits for them."""
    ensure_preparing(fields["setup"], fields["owner"])
    own = (entries[0].pattern and entries[0].pattern.own) or {}
    check_size(len(entries), fields["trials"], film_ms := own.get("duration_ms", 0))
    is_slow = in_background or film_ms > _LONGEST_QUICK_MS or ENGINES[fields["engine"]].slow
    experiment = Experiment.objects.create(
        seed=fresh_seed() if seed is None else seed,
        release=RELEASE,
        job=queue.submit("verify", "slow-engines" if is_slow else "verification", fields["owner"]),
        **fields,
    )
    for index, entry in enumerate(entries):
        entry.experiment, entry.index = experiment, index
    Entry.objects.bulk_create(entries)
    set_tags(experiment, tags)
    privacy.settle(experiment)
    return experiment


def submit_experiment(
    owner: User,
    *,
    targets: Sequence[int],
    decoder: str,
    engine: str,
    trials: int,
    setup: str = "",
    controls: bool | None = None,
    private: bool | None = None,
    title: str = "",
    tags: Sequence[str] = (),
    limits: Stored | None = None,
    **more: Any,
) -> Experiment:
    """`more` are other fields of the experiment, and `in_background`, to let others go first."""
    check_size(len(targets), trials)
    chosen, row = privacy.find_targets(targets, owner, setup)
    (kind := find_engine(engine)).require(row.spec)
    others = len(chosen) - 1
    stored, unpacked = find_decoder(row, decoder), unpack(limits or {}, row.spec)
    for target in chosen:
        for_target(unpacked, target)
    return _queue(
        [Entry(target=target) for target in chosen],
        tags,
        setup=row,
        owner=owner,
        title=title or (f"{chosen[0].name[:180]} and {others} more" if others else chosen[0].name),
        private=privacy.starts_private(chosen) if private is None else private,
        decoder_kind=stored.kind if stored else decoder,
        decoder=stored,
        limits=limits or {},
        regional=unpacked.region is not None or any(target.has_region for target in chosen),
        engine=engine,
        trials=trials,
        controls=not kind.slow if controls is None else controls,
        **more,
    )


def submit_light(
    owner: User,
    setup: SetupRow,
    name: str,
    drives: np.ndarray,
    timing: Timing,
    *,
    target: int | None,
    engine: str,
    trials: int,
    private: bool | None = None,
    title: str = "",
    tags: Sequence[str] = (),
    **more: Any,
) -> Experiment:
    """A member's own light. The controls are flashes, so only a flash has them."""
    light, kind = timing.light(drives, setup.spec), find_engine(engine)
    own = own_light.described(name, light, timing, setup.spec)
    kind.require(setup.spec, is_flash=own["flash"])
    check_size(1, trials, light.duration_ms)
    chosen = privacy.find_targets([target], owner, setup.name)[0][0] if target else None
    with new_file("patterns", **own_light.stored_arrays(light)) as file, transaction.atomic():
        return _queue(
            [Entry(target=chosen, pattern=Pattern.objects.create(own=own, light={}, file=file))],
            tags,
            setup=setup,
            owner=owner,
            title=title or name,
            private=privacy.starts_private([chosen]) if private is None else private,
            decoder_kind=OWN_LIGHT,
            regional=bool(chosen and chosen.has_region),
            engine=engine,
            trials=trials,
            controls=bool(chosen and own["flash"] and not kind.slow),
            **more,
        )


def resubmit(earlier: Experiment, owner: User, **changes: Any) -> Experiment:
    """The same patterns again, even if their decoder or targets are in the bin."""
    if earlier.decoder_name is None:
        raise NotReadyError("The experiment is still waiting for its decoder.")
    entries = [Entry(target=e.target, pattern_id=e.pattern_id) for e in earlier.entries.all()]
    fields = {name: getattr(earlier, name) for name in _INHERITED} | changes
    fields["private"] = privacy.starts_private((entry.target for entry in entries), earlier)
    find_engine(fields["engine"]).require(earlier.setup.spec, is_flash=earlier.is_flash)
    return _queue(entries, [tag.name for tag in earlier.tags.all()], owner=owner, **fields)
