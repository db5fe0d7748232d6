"""Decoding targets, once each."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import cast

import numpy as np
from django.db import IntegrityError, transaction

from backend.decoders import loaded
from backend.decoders.models import DecoderRow
from backend.experiments.limits import Stored, for_target, key_of, unpack
from backend.experiments.models import Entry, Pattern
from backend.storage.files import new_file
from backend.targets.models import Target
from backend.web import places
from decoder.target_kinds import TargetKind
from simulation import storage
from simulation.errors import DamagedError

_BATCH = 16
Light = dict[str, float]


def _decoded(
    targets: Sequence[Target], kind: TargetKind, decoder: DecoderRow, limits: Stored
) -> list[tuple[np.ndarray, Light]]:
    """The targets cover the same bins."""
    masks = for_target(unpack(limits, decoder.setup.spec), targets[0])
    with places.computing():
        opened, stack = loaded.decoder(decoder), np.array([t.array("rates_hz") for t in targets])
        model, patterns = opened.setup, opened.decode(stack, masks, kind)
        return [(each, model.light_used(model.flash(each))) for each in patterns]


def decode_again(pattern: Pattern) -> bool:
    """Mend its file, if it comes out the same or no experiment has verified it."""
    assert pattern.decoder and pattern.target
    try:
        kind = cast(TargetKind, pattern.target_kind)
        ((array, light),) = _decoded([pattern.target], kind, pattern.decoder, pattern.limits)
    except DamagedError:
        return False
    is_same = all(math.isclose(light[name], was) for name, was in pattern.light.items())
    if not is_same and Entry.objects.filter(pattern=pattern).exists():
        return False
    storage.save_arrays(pattern.path, {"pattern": array})
    pattern.light = light
    pattern.save(update_fields=["light"])
    return True


def _is_usable(pattern: Pattern) -> bool:
    """One that cannot be mended stays with its experiments, and makes way for a new one."""
    try:
        pattern.load()
    except DamagedError:
        if not decode_again(pattern):
            Pattern.objects.filter(pk=pattern.pk).update(decoder=None)
            return False
    return True


def _batches(targets: Sequence[Target]) -> list[list[Target]]:
    alike = defaultdict(list)
    for target in targets:
        alike[target.kind, target.has_region and target.pk].append(target)
    return [own[i : i + _BATCH] for own in alike.values() for i in range(0, len(own), _BATCH)]


def patterns_for(
    targets: Sequence[Target],
    decoder: DecoderRow,
    limits: Stored,
    progress: Callable[[float], None] = lambda _: None,
) -> list[Pattern]:
    key, kinds = key_of(limits), {target.pk: target.kind for target in targets}
    unpack(limits, decoder.setup.spec)

    def stored() -> dict[int, Pattern]:
        found = decoder.patterns.filter(target__in=targets, limits_key=key)
        own = ((cast(int, each.target_id), each) for each in found)
        return {pk: each for pk, each in own if each.target_kind == kinds[pk]}

    known = {pk for pk, pattern in stored().items() if _is_usable(pattern)}
    for number, batch in enumerate(batches := _batches([t for t in targets if t.pk not in known])):
        progress(number / len(batches))
        decoded = _decoded(batch, batch[0].stated_kind, decoder, limits)
        for target, (pattern, light) in zip(batch, decoded, strict=True):
            # If a preview and a worker decode at once, the first to finish stands.
            with (
                suppress(IntegrityError),
                new_file("patterns", pattern=pattern) as file,
                transaction.atomic(),
            ):
                Pattern.objects.create(
                    target=target,
                    target_kind=target.kind,
                    decoder=decoder,
                    limits=limits,
                    limits_key=key,
                    light=light,
                    file=file,
                )
    by_target = stored()
    return [by_target[target.pk] for target in targets]
