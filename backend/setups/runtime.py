"""The objects behind stored rows, opened once per process, and again if their files change.

PyTorch and Numba take seconds to import, so each is imported only by what needs it.
"""

import pkgutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.db import connection

from backend.errors import NotReadyError
from backend.jobs.starting import importing
from backend.setups.models import SetupRow
from backend.storage.keeping import KEPT
from simulation import storage
from simulation.engines.registry import DEFAULT_ENGINE, find_engine, is_on_cluster
from simulation.errors import DamagedError

if TYPE_CHECKING:
    from decoder.controls import Reference
    from simulation import setups
    from simulation.engines.base import Engine
    from simulation.vision.eye import Eye

#: Held while anything is opened, so that two threads do not both pay for it.
opening = threading.RLock()


def not_ready(setup: SetupRow, what: str) -> NotReadyError:
    return NotReadyError(f"Waiting for {what} of setup {setup.name} to be prepared.")


@contextmanager
def noting_damage(setup: SetupRow) -> Iterator[None]:
    """So that the setup's page offers to mend it."""
    try:
        yield
    except DamagedError as error:
        SetupRow.objects.filter(pk=setup.pk).update(damage=error.finding)
        raise


@lru_cache(maxsize=4)
def _model(folder: Path, _stamp: object) -> setups.Setup:
    from simulation import setups

    return setups.Setup.open(folder)


@lru_cache(maxsize=4)
def _engine(opened: setups.Setup, name: str) -> Engine:
    return find_engine(name).create(opened)


@lru_cache(maxsize=4)
def _reference(path: Path, _stamp: object) -> Reference:
    from decoder.controls import Reference

    return Reference.open(path)


def model(setup: SetupRow) -> setups.Setup:
    if not setup.fingerprint:
        raise not_ready(setup, "the cortex")
    with noting_damage(setup), opening:
        return _model(setup.model_folder, tuple(map(storage.stamp, setup.built_folders)))


def engine(setup: SetupRow, name: str = DEFAULT_ENGINE, *, in_bulk: bool = False) -> Engine:
    if is_on_cluster(name, in_bulk=in_bulk):
        from simulation.cluster.engine import ClusterEngine

        return ClusterEngine(model(setup), name)
    with opening:
        return _engine(model(setup), name)


def eye(setup: SetupRow) -> Eye:
    from simulation.vision.eye import Eye

    with opening:
        return Eye(engine(setup))


def reference(setup: SetupRow) -> Reference:
    if not setup.has_reference:
        raise not_ready(setup, "the controls")
    with noting_damage(setup), opening:
        return _reference(setup.reference_path, storage.stamp(setup.reference_path))


def preload_in_background() -> None:
    """Pay for imports and warm-up before the first request does."""

    def preload() -> None:
        with opening, importing():
            pkgutil.resolve_name("decoder.scores")
            pkgutil.resolve_name("decoder.optimised")
        for setup in SetupRow.objects.filter(KEPT, has_samples=True).order_by("pk")[:2]:
            with suppress(DamagedError):
                opened = engine(setup).setup
                opened.currents_pa(opened.flash(np.ones(setup.spec.leds.shape)))
        connection.close()

    threading.Thread(target=preload, daemon=True).start()
