"""The names that a user's decoder may take."""

from backend.setups.models import PREPARED_KINDS, Setup, check_name, prepared_names
from decoder.presets import THESIS
from simulation.errors import InputError

_KEPT = {*THESIS, *(name for kind in PREPARED_KINDS for name in prepared_names(kind))}


def is_free(setup: Setup, name: str) -> bool:
    return not any(r.filter(name__iexact=name).exists() for r in (setup.decoders, setup.trainings))


def check_free(setup: Setup, name: str) -> None:
    check_name(name, "decoder")
    if name.isdigit() or name.lower() in _KEPT:
        raise InputError(f"{name} would be taken for a built-in decoder or an id. Choose another.")
    if not is_free(setup, name):
        raise InputError(
            f"Setup {setup.name} has a decoder or a training named {name} already, or in the bin."
        )
