"""MATLAB's files. Shapes are those that MATLAB shows, and frames run along the last axis."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import io, sparse

from readers.contents import StoredArray
from readers.formats.hdf5_nodes import load_dataset, require_one_file, text_attribute, whole

_ORDER = "yxt"
_NUMERIC = ("double", "single", "logical", "int", "uint")


def _as_numbers(stored: np.ndarray) -> np.ndarray:
    return np.asarray(stored["real"] + 1j * stored["imag"] if stored.dtype.names else stored)


def _dense(path: Path, name: str) -> np.ndarray:
    return _as_numbers(load_dataset(path, name)).T


def _sparse(name: str, group: Any) -> StoredArray:
    starts = whole(group["jc"])
    rows, values = (
        whole(group[key]) if key in group else np.zeros(0, int) for key in ("ir", "data")
    )
    shape = int(group.attrs["MATLAB_sparse"]), len(starts) - 1
    matrix = sparse.csc_array((_as_numbers(values), rows, starts), shape)
    matrix.check_format()
    return StoredArray(name, shape, matrix.dtype, matrix.toarray, _ORDER)


def _stored(path: Path, name: str, node: Any) -> Iterator[StoredArray]:
    """In v7.3, the items of cell arrays and of struct arrays are references."""
    kind = text_attribute(node, "MATLAB_class")
    if "MATLAB_sparse" in node.attrs:
        yield _sparse(name, node)
    elif isinstance(node, h5py.Group):
        for field, inner in node.items():
            if "MATLAB_class" in inner.attrs or isinstance(inner, h5py.Group):
                yield from _stored(path, f"{name}.{field}", inner)
            elif inner.dtype == h5py.ref_dtype:
                for number, item in enumerate(whole(inner).ravel(), 1):
                    yield from _stored(path, f"{name}({number}).{field}", node.file[item])
    elif "MATLAB_empty" in node.attrs:
        return
    elif kind == "cell":
        for number, item in enumerate(whole(node).ravel(), 1):
            yield from _stored(path, f"{name}{{{number}}}", node.file[item])
    else:
        numbers = bool if kind == "logical" else complex if node.dtype.names else node.dtype
        dtype = np.dtype(
            numbers if kind.startswith(_NUMERIC) else str if kind == "char" else object
        )
        yield StoredArray(name, node.shape[::-1], dtype, partial(_dense, path, node.name), _ORDER)


def _read_v73(path: Path) -> list[StoredArray]:
    with h5py.File(path) as file:
        require_one_file(file)
        names = (name for name in file if not name.startswith("#"))
        return [array for name in names for array in _stored(path, name, file[name])]


def _arrays(name: str, value: Any) -> Iterator[StoredArray]:
    """The value itself, or what a struct or a cell array holds."""
    if hasattr(value, "toarray"):  # sparse
        yield StoredArray(name, value.shape, value.dtype, value.toarray, _ORDER)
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
        yield StoredArray(name, value.shape, value.dtype, lambda: value, _ORDER)


def read_mat(path: Path) -> list[StoredArray]:
    if h5py.is_hdf5(path):
        return _read_v73(path)
    stored = io.loadmat(path, appendmat=False)
    return [
        array
        for name, value in stored.items()
        if not name.startswith("__")
        for array in _arrays(name, value)
    ]
