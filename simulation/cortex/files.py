"""A cortex in a folder of its own, which any number of setups share."""

import json
from pathlib import Path
from weakref import WeakValueDictionary

from simulation import storage
from simulation.cortex.model import Cortex

_in_use = WeakValueDictionary[object, Cortex]()


def cortex_fingerprint(cortex: Cortex) -> str:
    return storage.fingerprint(json.dumps(cortex.description()), cortex.arrays())


def save_cortex(cortex: Cortex, folder: Path) -> None:
    storage.save_folder(folder, cortex.description(), cortex.arrays())


def open_cortex(folder: Path) -> Cortex:
    """Memory-map it. While its files stay the same, all who open it get the same object."""
    if (cortex := _in_use.get(key := (folder, storage.stamp(folder)))) is None:
        with storage.reading(folder):
            cortex = _in_use[key] = Cortex.restore(*storage.load_folder(folder))
    return cortex
