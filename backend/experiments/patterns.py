"""Decoding targets, once each."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from django.db import IntegrityError, transaction

from backend.experiments.limits import Stored, for_target, key_of, unpack
from backend.experiments.models import Pattern
from backend.setups import runtime
from backend.setups.models import Decoder
from backend.stored import new_file
from backend.targets.models import Target

_BATCH = 16


def patterns_for(
    targets: Sequence[Target],
    decoder: Decoder,
    limits: Stored,
    progress: Callable[[float], None] = lambda _: None,
) -> list[Pattern]:
    key, masks = key_of(limits), unpack(limits, decoder.setup.spec)
    stored = decoder.patterns.filter(target__in=targets, limits_key=key)
    known = set(stored.values_list("target", flat=True))
    missing = [target for target in targets if target.pk not in known]
    whole = [target for target in missing if not target.has_region]
    batches = [whole[start : start + _BATCH] for start in range(0, len(whole), _BATCH)]
    batches += [[target] for target in missing if target.has_region]
    for number, batch in enumerate(batches):
        progress(number / len(batches))
        opened, stack = runtime.decoder(decoder), np.array([t.array("rates_hz") for t in batch])
        patterns = opened.decode(stack, for_target(masks, batch[0]))
        for target, pattern in zip(batch, patterns, strict=True):
            light = opened.setup.light_used(pattern)
            # If a preview and a worker decode at once, the first to finish stands.
            with (
                suppress(IntegrityError),
                new_file("patterns", pattern=pattern) as file,
                transaction.atomic(),
            ):
                Pattern.objects.create(
                    target=target,
                    decoder=decoder,
                    limits=limits,
                    limits_key=key,
                    light=light,
                    file=file,
                )
    by_target = {pattern.target_id: pattern for pattern in stored}
    return [by_target[target.pk] for target in targets]
