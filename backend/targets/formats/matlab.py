"""MATLAB's files. Shapes are those that MATLAB shows, and frames run along the last axis."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import io

from backend.targets.formats import hdf5
from backend.targets.formats.contents import Array

_ORDER = "yxt"


def _transposed(path: Path, name: str) -> np.ndarray:
    return hdf5.load_dataset(path, name).T


def _read_v73(path: Path) -> list[Array]:
    with h5py.File(path) as file:
        return [
            Array(
                dataset.name[1:].replace("/", "."),
                dataset.shape[::-1],
                np.dtype(str) if kind == "char" else dataset.dtype,
                partial(_transposed, path, dataset.name),
                _ORDER,
            )
            for dataset in hdf5.datasets(file)
            if (kind := hdf5.text_attribute(dataset, "MATLAB_class"))
            and not dataset.name.startswith("/#")
        ]


def _arrays(name: str, value: Any) -> Iterator[Array]:
    """The value itself, or what a struct or a cell array holds."""
    if hasattr(value, "toarray"):  # sparse
        yield Array(name, value.shape, value.dtype, value.toarray, _ORDER)
    elif not isinstance(value, np.ndarray):
        return
    elif value.dtype.names:
        for number, item in enumerate(value.ravel("F"), 1):
            own = name if value.size == 1 else f"{name}({number})"
            for field in value.dtype.names:
                yield from _arrays(f"{own}.{field}", item[field])
    elif value.dtype == object:
        for number, item in enumerate(value.ravel("F"), 1):
            yield from _arrays(f"{name}{{{number}}}", item)
    else:
        yield Array(name, value.shape, value.dtype, lambda: value, _ORDER)


def read_mat(path: Path) -> list[Array]:
    if h5py.is_hdf5(path):
        return _read_v73(path)
    stored = io.loadmat(path, appendmat=False)
    return [
        array
        for name, value in stored.items()
        if not name.startswith("__")
        for array in _arrays(name, value)
    ]
