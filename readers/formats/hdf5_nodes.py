"""Safe access to HDF5, which MATLAB's v7.3, NWB and SONATA are built on."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from readers.contents import check_unpacked
from simulation.errors import InputError


def text_attribute(node: Any, *names: str) -> str:
    for name in names:
        if isinstance(value := node.attrs.get(name), str | bytes):
            return value.decode(errors="replace") if isinstance(value, bytes) else value
    return ""


def _require_own_data(dataset: h5py.Dataset) -> None:
    """HDF5 would otherwise read whichever files of the server an upload names."""
    if dataset.is_virtual or dataset.external:
        raise InputError(f"{dataset.name} is stored in other files. Save it in this one.")


def whole(dataset: h5py.Dataset) -> np.ndarray:
    _require_own_data(dataset)
    check_unpacked(dataset.shape, dataset.dtype.itemsize)
    return np.asarray(dataset[()])


def load_dataset(path: Path, name: str) -> np.ndarray:
    with h5py.File(path) as file:
        return whole(file[name])


def scaled(path: Path, name: str, factor: float, offset: float, gap: float = np.nan) -> np.ndarray:
    """`gap` is the stored value that stands for none."""
    values = load_dataset(path, name)
    if not np.isnan(gap):
        values = np.where(values == gap, np.float32(np.nan), values)
    return values if (factor, offset) == (1, 0) else values * np.float32(factor) + offset


def datasets(file: h5py.File) -> list[h5py.Dataset]:
    """Links, to this file or another, are not followed."""
    found: list[Any] = []
    file.visititems(lambda _, node: found.append(node))
    return [node for node in found if isinstance(node, h5py.Dataset) and node.shape is not None]


def require_one_file(file: h5py.File) -> None:
    if file.visititems_links(lambda _, link: isinstance(link, h5py.ExternalLink) or None):
        raise InputError("The file links to another file. Export one with everything in it.")
    for dataset in datasets(file):
        _require_own_data(dataset)
