"""The names that a user's decoder may take."""

import re

from backend.setups.models import PREPARED_KINDS, Setup, check_name, numbered, prepared_names
from decoder.presets import THESIS
from simulation.errors import InputError

_KEPT = {*THESIS, *(name for kind in PREPARED_KINDS for name in prepared_names(kind))}


def is_free(setup: Setup, name: str) -> bool:
    return not any(r.filter(name__iexact=name).exists() for r in (setup.decoders, setup.trainings))


def free_name(setup: Setup, wanted: str) -> str:
    """The nearest to any text that a user's decoder may be called."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", wanted)[:50].strip("-_") or "decoder"
    allowed = (name for name in numbered(stem) if not (name.isdigit() or name.lower() in _KEPT))
    return next(name for name in allowed if is_free(setup, name))


def check_free(setup: Setup, name: str) -> None:
    check_name(name, "decoder")
    if name.isdigit() or name.lower() in _KEPT:
        raise InputError(f"{name} would be taken for a built-in decoder or an id. Choose another.")
    if not is_free(setup, name):
        raise InputError(
            f"Setup {setup.name} has a decoder or a training named {name} already, or in the bin."
        )
