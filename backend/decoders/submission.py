"""Accepting a training."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Model

from backend.datasets.making import statistics_of
from backend.datasets.models import Dataset, Origin
from backend.decoders.models import Training
from backend.decoders.names import check_free
from backend.jobs import queue, resuming
from backend.setups.models import SetupRow
from backend.web.requests import MAX_SEED
from decoder.kinds import KINDS, TRAINABLE
from learning.settings import Settings
from simulation.errors import InputError
from simulation.memory import require_capacity

DEVICES = ("auto", "cpu", "cuda")
#: Each setting's label and type, and its least and greatest value.
SETTINGS: dict[str, tuple[str, type, float, float]] = {
    "epochs": ("Epochs", int, 1, 1000),
    "batch_size": ("Batch size", int, 1, 4096),
    "learning_rate": ("Learning rate", float, 1e-8, 1),
    "weight_decay": ("Weight decay", float, 0, 1),
    "mse_weight": ("Weight of MSE", float, 0, 10_000),
    "ssim_weight": ("Weight of 1 - SSIM", float, 0, 10_000),
    "seed": ("Seed", int, 0, MAX_SEED),
}


def changed(settings: Settings, kind: str, changes: dict[str, Any]) -> Settings:
    preset = asdict(settings)
    for name, value in changes.items():
        if name not in preset:
            raise InputError(f"The settings of {kind} are {', '.join(preset)}, and not {name}.")
        label, number, low, high = SETTINGS[name]
        if type(value) not in (int, number) or not low <= value <= high:
            what = "a whole number" if number is int else "a number"
            raise InputError(f"{label} must be {what} from {low:g} to {high:g}, not {value!r}.")
    if (preset := preset | changes).get("mse_weight") == preset.get("ssim_weight") == 0:
        raise InputError("With both weights of the loss at 0, there is nothing to learn.")
    return replace(settings, **changes)


def picked[Named: Model](
    setup: SetupRow, what: str, stored: Sequence[Named], names: Sequence[str]
) -> list[Named]:
    """The rows that `names` mean, by name or id, once each."""
    known = {str(row.pk): row for row in stored} | {str(row): row for row in stored}
    if missing := [name for name in names if name not in known]:
        choices = ", ".join(map(str, stored)) or "none yet"
        raise InputError(f"Setup {setup.name} has no {what} {missing[0]!r}. It has: {choices}.")
    return list(dict.fromkeys(known[name] for name in names))


def _datasets(setup: SetupRow, kind: str, names: Sequence[str]) -> list[Dataset]:
    chosen = picked(setup, "dataset", setup.datasets.kept(), names)
    if KINDS[kind].needs_cells and (foreign := [d for d in chosen if d.origin == Origin.IMPORTED]):
        able = (name for name, each in TRAINABLE.items() if not each.needs_cells)
        raise InputError(
            f"{kind} learns this setup's own cells, and {foreign[0].name} was imported without "
            f"them. It can train {', '.join(able)}."
        )
    return chosen


def check_resources(
    kind: str, settings: Settings, used: Sequence[Dataset], device: str
) -> tuple[str, float]:
    """Return the device to use and the bytes needed, or refuse what would never fit."""
    from decoder.fitting import training_bytes
    from learning.training import choose_device, gpu_bytes

    sides = {(s["map_side"], s["picture_side"]) for s in map(statistics_of, used)}
    if len(sides) > 1:
        raise InputError("These datasets' maps or patterns differ in size.")
    device = choose_device(device)
    needed = training_bytes(kind, settings, *sides.pop())
    require_capacity(needed, f"Training {kind} on the {device}", gpu_bytes(device))
    return device, needed


def submit_training(
    setup: SetupRow,
    name: str,
    owner: User | None,
    *,
    kind: str,
    datasets: Sequence[str],
    settings: dict[str, Any],
    device: str = "auto",
) -> Training:
    """Queue it. `settings` are changes to the kind's preset."""
    check_free(setup, name)
    chosen, used = changed(KINDS[kind].preset, kind, settings), _datasets(setup, kind, datasets)
    check_resources(kind, chosen, used, device)
    with transaction.atomic():
        check_free(setup, name)
        training = Training.objects.create(
            setup=setup,
            name=name,
            owner=owner,
            kind=kind,
            settings=asdict(chosen),
            device=device,
            job=queue.submit("train", resuming.LANE, owner),
        )
        training.datasets.set(used)
    return training
