"""The names that a user's decoder may take."""

from backend.setups.models import PREPARED_KINDS, Setup, check_name, prepared_names
from decoder.presets import THESIS
from simulation.errors import InputError

_KEPT = {*THESIS, *(name for kind in PREPARED_KINDS for name in prepared_names(kind))}


def check_free(setup: Setup, name: str) -> None:
    check_name(name, "decoder")
    if name.isdigit() or name.lower() in _KEPT:
        raise InputError(f"{name} would be taken for a built-in decoder or an id. Choose another.")
    if any(rows.filter(name__iexact=name).exists() for rows in (setup.decoders, setup.trainings)):
        raise InputError(
            f"Setup {setup.name} has a decoder or a training named {name} already, or in the bin."
        )
