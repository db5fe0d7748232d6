"""Each cortex is stored once, under its fingerprint, for as long as some setup has it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

from backend.setups.models import CORTICES, SetupRow
from backend.storage import home
from simulation import setups, storage
from simulation.cortex.files import cortex_fingerprint, open_cortex, save_cortex
from simulation.cortex.model import Cortex
from simulation.errors import DamagedError

_SUCCESSOR = "next-model"


def _whole(folder: Path) -> Cortex | None:
    with suppress(DamagedError):
        if storage.is_sealed(folder):
            return open_cortex(folder)
    return None


def stored_cortex(setup: SetupRow) -> Cortex | None:
    """Its own, or until it has one, that of a setup with the same sheet, density and seed."""
    rows = [setup] if setup.cortex else setup.grown_alike()
    return next(filter(None, (_whole(row.cortex_folder) for row in rows)), None)


@contextmanager
def storing(model: setups.Setup, folder: Path) -> Iterator[str]:
    """Store a setup in a folder that will be its `model`. The block records its cortex."""
    name = cortex_fingerprint(model.cortex)
    with home.lock(settings.HOME, CORTICES):
        storage.discard_drafts((own := Path(settings.HOME, CORTICES, name)).parent)
        if _whole(own) is None:
            storage.remove(own)
            save_cortex(model.cortex, own)
        storage.remove(folder)
        model.save(folder, cortex_at=f"../../../{CORTICES}/{name}")
        yield name


def store_model(setup: SetupRow, model: setups.Setup) -> None:
    """In place of whatever it had, which stays until its successor is whole."""
    storage.discard_drafts(setup.folder)
    with storing(model, setup.folder / _SUCCESSOR) as setup.cortex:
        setup.save(update_fields=["cortex"])
    take_over(setup)


def take_over(setup: SetupRow) -> None:
    """The last step of `store_model`, which an interruption may have left undone."""
    if setup.cortex and (successor := setup.folder / _SUCCESSOR).exists():
        with home.lock(settings.HOME, CORTICES):
            if successor.exists():
                storage.remove(setup.model_folder)
                successor.rename(setup.model_folder)


def remove_unused() -> None:
    with home.lock(settings.HOME, CORTICES):
        used = set(SetupRow.objects.values_list("cortex", flat=True))
        for folder in list(settings.HOME.glob(f"{CORTICES}/*")):
            if folder.name not in used:
                storage.remove(folder)
