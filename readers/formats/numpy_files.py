"""NumPy's .npy and .npz. Nothing is unpickled."""

from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import ZipFile

import numpy as np

from readers.contents import StoredArray
from simulation.errors import InputError

#: A file, or an open one.
Archive = Path | IO[bytes]


def read_numbers(path: Path, kinds: str = "biuf") -> np.ndarray:
    """The array of an .npy file. It is memory-mapped, not read."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(
            "This is not a complete .npy file of numbers. Save the array with numpy.save."
        ) from error
    if array.dtype.kind not in kinds:
        raise InputError(f"The array holds {array.dtype.name} values, not real numbers.")
    return np.asarray(array)


def read_array(path: Path) -> np.ndarray:
    """One map or a stack from an .npy file."""
    array = read_numbers(path)
    if array.ndim not in (2, 3) or array.size == 0:
        raise InputError(
            f"The array is shaped {array.shape}. A map is (row, column), and a stack (map, row, "
            "column)."
        )
    return array


def read_stack(path: Path) -> np.ndarray:
    array = read_array(path)
    return array.reshape(-1, *array.shape[-2:])


def read_npy(path: Path) -> list[StoredArray]:
    array = read_numbers(path, "biufc")
    return [StoredArray("", array.shape, array.dtype, lambda: array, is_mapped=True)]


def _load_member(file: Archive, member: str) -> np.ndarray:
    with ZipFile(file) as archive, archive.open(member) as stream:
        return np.asarray(np.lib.format.read_array(stream))


def read_npz(file: Archive) -> list[StoredArray]:
    """Only the headers are unpacked."""
    arrays = []
    with ZipFile(file) as archive:
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(member) as stream:
                is_first_version = np.lib.format.read_magic(stream) == (1, 0)
                shape, _, dtype = (
                    np.lib.format.read_array_header_1_0(stream)
                    if is_first_version
                    else np.lib.format.read_array_header_2_0(stream)
                )
            arrays.append(
                StoredArray(member[:-4], shape, dtype, partial(_load_member, file, member))
            )
    return arrays
