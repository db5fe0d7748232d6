"""Safetensors files with a checksum, which that format lacks."""

import json
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from simulation import storage
from simulation.errors import DamagedError

_CHECKSUM = "checksum"
Arrays = dict[str, np.ndarray]


def _checksum(arrays: Arrays, metadata: dict[str, str]) -> str:
    names = sorted(arrays)
    layout = [(name, arrays[name].dtype.str, arrays[name].shape) for name in names]
    said = json.dumps([metadata, layout], sort_keys=True).encode()
    return storage.checksum([said, *(np.ascontiguousarray(arrays[name]) for name in names)])


def save(path: Path, arrays: Arrays, metadata: dict[str, str]) -> None:
    with storage.replacing(path) as draft:
        save_file(arrays, draft, {**metadata, _CHECKSUM: _checksum(arrays, metadata)})


def _load(path: Path) -> tuple[Arrays, dict[str, str], bool]:
    with storage.reading(path), safe_open(path, "numpy") as file:
        arrays = {name: file.get_tensor(name) for name in list(file.keys())}
        metadata = dict(file.metadata() or {})
    expected = metadata.pop(_CHECKSUM, None)
    if expected not in (None, _checksum(arrays, metadata)):
        raise DamagedError(path)
    return arrays, metadata, expected is not None


def load(path: Path) -> tuple[Arrays, dict[str, str]]:
    """Its arrays and its metadata. A file without a checksum is taken as it is."""
    return _load(path)[:2]


def seal(path: Path) -> None:
    """Give a checksum to a file that lacks one."""
    arrays, metadata, is_sealed = _load(path)
    if not is_sealed:
        save(path, arrays, metadata)
