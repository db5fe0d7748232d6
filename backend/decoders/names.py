"""What a decoder's name means, and the names that a user's decoder may take."""

import re

from backend.decoders.models import DecoderRow
from backend.setups.models import SetupRow, check_name, numbered
from decoder.kinds import KINDS, PREPARED
from simulation.errors import InputError

_KEPT = {*KINDS, *(name for kind in PREPARED.values() for name in kind.prepared_names)}


def find_decoder(setup: SetupRow, name: str) -> DecoderRow | None:
    """A decoder by name, id or kind. None if the setup's preparation has yet to fit it.

    A prepared kind means the best that the preparation fitted, so that nobody's training or
    upload changes the whole lab's default. Any other kind means the latest.
    """
    if name in PREPARED:
        names = PREPARED[name].prepared_names
        fitted = setup.decoders.filter(name__in=names)
        return max(fitted, key=lambda each: names.index(each.name), default=None)
    stored = setup.decoders.kept()
    if of_kind := [each for each in stored if each.kind == name]:
        return of_kind[-1]
    for decoder in stored:
        if name in (decoder.name, str(decoder.pk)):
            return decoder
    known = sorted({*PREPARED, *(decoder.name for decoder in stored)})
    raise InputError(
        f"Setup {setup.name} has no decoder {name!r}. Choose from: {', '.join(known)}."
    )


def is_free(setup: SetupRow, name: str) -> bool:
    return not any(r.filter(name__iexact=name).exists() for r in (setup.decoders, setup.trainings))


def free_name(setup: SetupRow, wanted: str) -> str:
    """The nearest to any text that a user's decoder may be called."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", wanted)[:50].strip("-_") or "decoder"
    allowed = (name for name in numbered(stem) if not (name.isdigit() or name.lower() in _KEPT))
    return next(name for name in allowed if is_free(setup, name))


def check_free(setup: SetupRow, name: str) -> None:
    check_name(name, "decoder")
    if name.isdigit() or name.lower() in _KEPT:
        raise InputError(f"{name} would be taken for a built-in decoder or an id. Choose another.")
    if not is_free(setup, name):
        raise InputError(
            f"Setup {setup.name} has a decoder or a training named {name} already, or in the bin."
        )
