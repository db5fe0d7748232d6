"""Finding what a file holds, and which part of it is wanted."""

import pkgutil
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from readers.choices import Choices, Option, QuestionError, Reading, left_out, listed, option
from readers.contents import NamedFile, Positions, StoredArray, Variable, check_unpacked
from readers.formats import nest, phy, vectors
from readers.tables.layouts import read_sheet
from readers.tables.listing import read_positions
from readers.tables.sheets import Spreadsheet, read_text
from simulation.errors import InputError

_MOST_VARIABLES = 500


class Format(NamedTuple):
    title: str
    #: From a path to its variables, or to a workbook's sheets. Text needs none.
    reader: str = ""
    #: Whether a damaged file can crash its library, or unpack without bound.
    is_risky: bool = False


class Table(NamedTuple):
    """A sheet that has not been read yet, since that may need the user's choices."""

    name: str
    description: str
    open: Callable[[], Spreadsheet]


_WORKBOOK = Format("spreadsheet", "tables.workbooks:read_workbook", True)
_HDF5 = Format("HDF5", "formats.hdf5:read_hdf5", True)
FORMATS = {
    ".npy": Format(".npy", "formats.numpy_files:read_npy"),
    ".npz": Format(".npz", "formats.numpy_files:read_npz"),
    ".mat": Format("MATLAB", "formats.matlab:read_mat", True),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), _HDF5),
    ".nwb": Format("NWB", "formats.nwb:read_nwb", True),
    **dict.fromkeys((".tif", ".tiff"), Format("TIFF", "formats.tiff:read_tiff", True)),
    **dict.fromkeys(
        (".png", ".jpg", ".jpeg", ".webp"), Format("PNG, JPEG or WebP", "formats.images:read_image")
    ),
    **dict.fromkeys((".csv", ".tsv", ".txt", *nest.ENDINGS), Format("text")),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), _WORKBOOK),
}
PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".webp", ".npy", ".npz", ".csv", ".tsv", ".txt")


def is_risky(file: NamedFile) -> bool:
    return file.ending in FORMATS and FORMATS[file.ending].is_risky


def format_of(file: NamedFile) -> Format:
    if (found := FORMATS.get(file.ending)) is None:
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


def _guarded(array: StoredArray, title: str) -> StoredArray:
    def load() -> np.ndarray:
        if not array.is_mapped:
            check_unpacked(array.shape, array.dtype.itemsize)
        with blaming_the_file(title):
            return array.load().reshape(array.shape)

    return replace(array, load=load)


def variables_in(file: NamedFile, reading: Reading) -> list[Variable | Table]:
    if not (found := format_of(file)).reader:
        return [Table("", "a table", partial(read_text, file.path, reading))]
    with blaming_the_file(found.title):
        held = pkgutil.resolve_name(f"readers.{found.reader}")(file.path)
    if found is _WORKBOOK:
        return [Table(name, *sheet) for name, sheet in held.items()]
    return [_guarded(each, found.title) if isinstance(each, StoredArray) else each for each in held]


def _may_be_a_target(variable: Variable | Table) -> bool:
    return not isinstance(variable, StoredArray) or (
        variable.is_numeric
        and variable.is_spatial
        and sum(side > 1 for side in variable.shape) > 1
        and all(variable.shape)
    )


def _named(variables: Sequence[Variable | Table]) -> Iterator[str]:
    return (f"{each.name or 'an array'}: {each.description}" for each in variables)


def _ways(chosen: Variable | Table, masks: Sequence[StoredArray]) -> Iterator[Option]:
    for mask in masks:
        if (
            isinstance(chosen, StoredArray)
            and chosen not in masks
            and {*mask.shape} <= {*chosen.shape}
        ):
            yield option(f"{chosen.name}, within {mask.name}", variable=chosen.name, mask=mask.name)
    yield option(f"{chosen.name}: {chosen.description}", variable=chosen.name)


def choose(
    variables: Sequence[Variable | Table],
    reading: Reading,
    is_usable: Callable[[Variable | Table], bool] = _may_be_a_target,
    wanted: str = "map and no spikes",
) -> Variable | Table:
    if not (usable := [variable for variable in variables if is_usable(variable)]):
        raise InputError(
            f"The file holds no {wanted}. It holds {listed(_named(variables), '; ') or 'nothing'}."
        )
    reading.variables = {each.name: each.description for each in usable[:_MOST_VARIABLES]}
    others = [each for each in usable if each.name != reading.asked.mask]
    name = reading.settle("variable", others[0].name if len(others) == 1 else None)
    if (chosen := next((each for each in usable if each.name == name), None)) is not None:
        if len(variables) > 1:
            reading.notes.append(f"It is the variable {chosen.name}, {chosen.description}.")
        used = (name, reading.asked.mask, *getattr(chosen, "sources", ()))
        reading.notes += left_out("Variables", (v.name for v in variables if v.name not in used))
        return chosen
    arrays = [each for each in usable[:_MOST_VARIABLES] if isinstance(each, StoredArray)]
    masks = [
        each
        for each in arrays
        if len(each.shape) == 2 and (each.dtype == bool or re.search("mask|roi", each.name, re.I))
    ]
    problem = "The file holds several variables" if name is None else f"None is named {name!r}"
    raise QuestionError(
        f"{problem}. Choose one as `variable`, from {listed(_named(usable), '; ')}.",
        (way for each in usable[:_MOST_VARIABLES] for way in _ways(each, masks[:3])),
    )


def _mask(variables: Sequence[Variable | Table], reading: Reading) -> StoredArray | None:
    arrays = [
        each for each in variables if isinstance(each, StoredArray) and _may_be_a_target(each)
    ]
    if len(arrays) < 2 or not (name := reading.settle("mask")):
        return None
    if mask := next((each for each in arrays if each.name == name), None):
        return mask
    raise InputError(f"No array is named {name!r}, so it cannot be the `mask`.")


def read_variable(
    files: Sequence[NamedFile], reading: Reading
) -> tuple[Variable, StoredArray | None]:
    """What is wanted of them, and the mask that is to go with it."""
    found: Variable
    mask = None
    if phy.is_among(files):
        with blaming_the_file("Kilosort"):
            found = phy.read_phy(files, reading)
    elif len(files) > 1 or files[0].ending in nest.ENDINGS:
        found = nest.read_nest(files, reading)
    else:
        variables = variables_in(files[0], reading)
        variables = vectors.joined(variables, reading)
        chosen = choose(variables, reading)
        found = read_sheet(chosen.open(), reading) if isinstance(chosen, Table) else chosen
        mask = _mask(variables, reading) if isinstance(found, StoredArray) else None
    reading.notes += found.notes
    return found, mask


def positions_in(file: NamedFile) -> Positions:
    """A table, or SONATA's nodes."""
    reading = Reading(Choices())
    try:
        if FORMATS.get(file.ending) is _HDF5:
            from readers.formats.sonata import read_nodes

            with blaming_the_file("SONATA"):
                return read_nodes(file.path)
        if FORMATS.get(file.ending) is not _WORKBOOK:
            return read_positions(read_text(file.path, reading), reading)
        sheets = [each for each in variables_in(file, reading) if isinstance(each, Table)]
        named = [each for each in sheets if "pos" in each.name.casefold()]
        if len(named or sheets) != 1:
            raise InputError("Name the sheet that holds them Positions.")
        return read_positions((named or sheets)[0].open(), reading)
    except InputError as error:
        raise InputError(f"In the positions: {error}") from error
