"""Accepting an experiment: a new one, or an earlier one again."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from backend import RELEASE
from backend.decoders.names import find_decoder
from backend.errors import NotReadyError
from backend.experiments import privacy
from backend.experiments.limits import Stored, for_target, unpack
from backend.experiments.models import Entry, Experiment, Tag
from backend.fitting.preparation import ensure_preparing
from backend.jobs import queue
from backend.web.requests import fresh_seed
from simulation.engines.registry import find_engine
from simulation.errors import InputError

MAX_TARGETS = 200
MAX_TRIALS = 100
MAX_TOTAL_TRIALS = 2000
_INHERITED = (
    *("setup", "title", "regional", "decoder_kind", "decoder", "origin", "limits"),
    *("engine", "trials", "controls"),
)


def _check_size(targets: int, trials: int) -> None:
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
    is_slow = in_background or find_engine(fields["engine"]).slow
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
    controls: bool | None = None,
    private: bool | None = None,
    title: str = "",
    tags: Sequence[str] = (),
    limits: Stored | None = None,
    **more: Any,
) -> Experiment:
    """`more` are other fields of the experiment, and `in_background`, to let others go first."""
    _check_size(len(targets), trials)
    chosen, slow = privacy.find_targets(targets, owner), find_engine(engine).slow
    setup, others = chosen[0].setup, len(chosen) - 1
    stored, unpacked = find_decoder(setup, decoder), unpack(limits or {}, setup.spec)
    for target in chosen:
        for_target(unpacked, target)
    return _queue(
        [Entry(target=target) for target in chosen],
        tags,
        setup=setup,
        owner=owner,
        title=title or (f"{chosen[0].name[:180]} and {others} more" if others else chosen[0].name),
        private=privacy.starts_private(chosen) if private is None else private,
        decoder_kind=stored.kind if stored else decoder,
        decoder=stored,
        limits=limits or {},
        regional=unpacked.region is not None or any(target.has_region for target in chosen),
        engine=engine,
        trials=trials,
        controls=not slow if controls is None else controls,
        **more,
    )


def resubmit(earlier: Experiment, owner: User, **changes: Any) -> Experiment:
    """The same patterns again, even if their decoder or targets are in the bin."""
    if earlier.decoder is None and earlier.origin is None:
        raise NotReadyError("The experiment is still waiting for its decoder.")
    entries = [Entry(target=e.target, pattern_id=e.pattern_id) for e in earlier.entries.all()]
    fields = {name: getattr(earlier, name) for name in _INHERITED} | changes
    fields["private"] = privacy.starts_private((entry.target for entry in entries), earlier)
    _check_size(len(entries), fields["trials"])
    return _queue(entries, [tag.name for tag in earlier.tags.all()], owner=owner, **fields)
