"""HDF5, which MATLAB's v7.3 and NWB are built on."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from backend.targets.formats.contents import Array
from simulation.errors import InputError


def text_attribute(node: Any, *names: str) -> str:
    for name in names:
        if isinstance(value := node.attrs.get(name), str | bytes):
            return value.decode(errors="replace") if isinstance(value, bytes) else value
    return ""


def require_own_data(dataset: h5py.Dataset) -> None:
    """HDF5 would otherwise read whichever files of the server an upload names."""
    if dataset.is_virtual or dataset.external:
        raise InputError(f"{dataset.name} is stored in other files. Save it in this one.")


def load_dataset(path: Path, name: str) -> np.ndarray:
    with h5py.File(path) as file:
        require_own_data(file[name])
        return np.asarray(file[name][()])


def datasets(file: h5py.File) -> list[h5py.Dataset]:
    """Links, to this file or another, are not followed."""
    found: list[Any] = []
    file.visititems(lambda _, node: found.append(node))
    return [node for node in found if isinstance(node, h5py.Dataset) and node.shape is not None]


def read_hdf5(path: Path) -> list[Array]:
    with h5py.File(path) as file:
        return [
            Array(
                dataset.name[1:],
                dataset.shape,
                dataset.dtype,
                partial(load_dataset, path, dataset.name),
                unit=text_attribute(dataset, "unit", "units"),
            )
            for dataset in datasets(file)
        ]
