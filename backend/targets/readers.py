"""Finding what a file holds, and which part of it is wanted."""

import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from backend.targets.choices import QuestionError, Reading, option
from backend.targets.formats.contents import Array, Spikes, Variable, check_unpacked
from backend.targets.formats.lists import find_spikes
from backend.targets.formats.tables import find_map
from backend.targets.formats.text import read_rows
from simulation.errors import InputError

_MOST_VARIABLES, _MOST_NAMED = 500, 12


class NamedFile(NamedTuple):
    path: Path
    #: What its user calls it. The ending decides the format.
    name: str


class Format(NamedTuple):
    title: str
    #: In `backend.targets.formats`. Tables have none, since they need the user's choices.
    reader: str = ""
    #: Whether a damaged file can crash its library, or unpack without bound.
    is_risky: bool = False


FORMATS = {
    ".npy": Format(".npy", "numpy_files:read_npy"),
    ".npz": Format(".npz", "numpy_files:read_npz"),
    ".mat": Format("MATLAB", "matlab:read_mat", True),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), Format("HDF5", "hdf5:read_hdf5", True)),
    ".nwb": Format("NWB", "nwb:read_nwb", True),
    **dict.fromkeys((".tif", ".tiff"), Format("TIFF", "tiff:read_tiff", True)),
    **dict.fromkeys(
        (".png", ".jpg", ".jpeg", ".webp"), Format("PNG, JPEG or WebP", "images:read_image")
    ),
    **dict.fromkeys((".csv", ".tsv", ".txt"), Format("text")),
    **dict.fromkeys((".dat", ".gdf"), Format("NEST", "lists:read_nest")),
}
PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".webp", ".npy", ".npz", ".csv", ".tsv", ".txt")


def format_of(file: NamedFile) -> Format:
    if (found := FORMATS.get(Path(file.name).suffix.lower())) is None:
        raise InputError(
            f"{file.name} is not a kind of file that can be read here. Use {', '.join(FORMATS)}."
        )
    if file.path.stat().st_size == 0:
        raise InputError(f"{file.name} is empty.")
    return found


@contextmanager
def blaming_the_file(title: str) -> Iterator[None]:
    """On a damaged file, these libraries raise errors of nearly every type."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError("The file unpacks to too much. Save only the part you need.") from error
    except Exception as error:
        raise InputError(f"This is not a complete {title} file.") from error


def _variables(file: NamedFile, reading: Reading) -> Sequence[Variable]:
    if not (found := format_of(file)).reader:
        rows = read_rows(file.path)
        return [find_spikes(rows) or find_map(rows, reading)]
    read = pkgutil.resolve_name(f"backend.targets.formats.{found.reader}")
    with blaming_the_file(found.title):
        return list(read(file.path))


def _is_usable(variable: Variable) -> bool:
    return isinstance(variable, Spikes) or (
        variable.is_numeric and sum(side > 1 for side in variable.shape) > 1 and all(variable.shape)
    )


def _listed(variables: Sequence[Variable]) -> str:
    named = [f"{v.name or 'an array'}: {v.description}" for v in variables[:_MOST_NAMED]]
    more = [f"{len(variables) - len(named)} more"] if len(variables) > len(named) else []
    return "; ".join(named + more) or "nothing"


def _choose(variables: Sequence[Variable], reading: Reading) -> Variable:
    if not (usable := [variable for variable in variables if _is_usable(variable)]):
        raise InputError(f"The file holds no map and no spikes. It holds {_listed(variables)}.")
    reading.variables = {v.name: v.description for v in usable[:_MOST_VARIABLES]}
    name = reading.settle("variable", usable[0].name if len(usable) == 1 else None)
    if chosen := next((variable for variable in usable if variable.name == name), None):
        return chosen
    problem = "The file holds several variables" if name is None else f"No map is named {name!r}"
    raise QuestionError(
        f"{problem}. Choose one as `variable`, from {_listed(usable)}.",
        (option(f"{name}: {about}", variable=name) for name, about in reading.variables.items()),
    )


def read_variable(file: NamedFile, reading: Reading) -> Variable:
    chosen = _choose(_variables(file, reading), reading)
    if len(reading.variables) > 1:
        reading.notes.append(f"It is the variable {chosen.name}, {chosen.description}.")
    if isinstance(chosen, Spikes):
        return chosen
    array: Array = chosen

    def load() -> np.ndarray:
        if not array.is_mapped:
            check_unpacked(array.shape, array.dtype.itemsize)
        with blaming_the_file(format_of(file).title):
            return array.load().reshape(array.shape)

    reading.notes += array.notes
    return replace(array, load=load)
