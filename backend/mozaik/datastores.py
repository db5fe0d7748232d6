"""Storing the trials of a Mozaik datastore."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from backend.datasets.making import check_free, import_dataset
from backend.datasets.models import Dataset
from backend.setups.models import SetupRow
from backend.targets.models import Target
from simulation.mozaik.datastores import StoredTrial


def _notes(recorded: float) -> list[str]:
    partial = f" Only {recorded:.0%} of the map's cells were recorded." if recorded < 1 else ""
    return [f"It is from a Mozaik datastore.{partial}"]


def store_as_dataset(setup: SetupRow, name: str, trials: Iterable[StoredTrial]) -> Dataset:
    check_free(setup, name)
    with tempfile.TemporaryDirectory() as temporary:
        paths, recorded = [Path(temporary, "patterns"), Path(temporary, "maps")], []
        with paths[0].open("wb") as patterns, paths[1].open("wb") as maps:
            for trial in trials:
                np.asarray(trial.pattern, np.float32).tofile(patterns)
                trial.rates_hz.tofile(maps)
                recorded.append(trial.recorded)

        def stack(path: Path, shape: tuple[int, int]) -> np.ndarray:
            return np.memmap(path, np.float32, "r", shape=(len(recorded), *shape))

        return import_dataset(
            setup,
            name,
            None,
            [
                lambda: stack(paths[0], setup.spec.leds.shape),
                lambda: stack(paths[1], setup.spec.grid.shape),
            ],
            notes=_notes(min(recorded)),
        )


def store_as_targets(
    setup: SetupRow, name: str, owner: User, trials: Iterable[StoredTrial]
) -> list[Target]:
    """All of them, or none."""
    read = list(trials)
    with transaction.atomic():
        return [
            Target.store(
                setup,
                f"{name[:190]} {number}",
                rates_hz,
                None,
                owner,
                _notes(recorded),
                kind="trial",
            )
            for number, (rates_hz, _, recorded) in enumerate(read, 1)
        ]
