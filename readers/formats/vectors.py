"""Vectors that belong with other variables: a map's coordinates, and the columns of a list."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from readers import units
from readers.choices import Reading
from readers.contents import Labels, StoredArray, Variable
from readers.tables import lists, roles
from readers.tables.columns import Column, claims, role_of
from simulation.errors import InputError

_PIXEL_SIZE = re.compile(
    r"(pixel|px|bin|element) (size|width|pitch)|(pixel|px|bin) um|per (pixel|px)"
)


def _folder(array: StoredArray) -> str:
    return re.sub(r"[^./]*$", "", array.name)


def _heading(array: StoredArray) -> str:
    return f"{array.name.removeprefix(_folder(array))} {array.unit}".strip()


def _length(array: StoredArray) -> int:
    """0, unless it is a vector of real numbers."""
    size = math.prod(array.shape)
    return size if array.dtype.kind in "iuf" and size == max(array.shape, default=1) else 0


def pixel_um(name: str, value: np.ndarray, unit: str = "") -> tuple[float, float] | None:
    """If that is the name of a pixel's size, in a known unit."""
    own = units.length_unit(name) or units.length_unit(unit)
    if not (own and _PIXEL_SIZE.search(" ".join(units.words(name))) and value.dtype.kind in "iuf"):
        return None
    sizes_um = value.ravel()[-2:] * units.UM_PER[own]
    is_sound = len(sizes_um) and np.isfinite(sizes_um).all() and (sizes_um > 0).all()
    return (float(sizes_um[0]), float(sizes_um[-1])) if is_sound else None


def _with_coordinates(array: StoredArray, siblings: Sequence[StoredArray]) -> StoredArray:
    long = [axis for axis, side in enumerate(array.shape) if side > 1]
    if len(long) < 2 or array.labels:
        return array
    for each in siblings:
        if _length(each) in (1, 2) and (size := pixel_um(_heading(each), each.load())):
            return replace(array, pixel_um=size, sources=(each.name,))
    order = array.axes or (array.order if len(long) == 3 else "yx")
    places = range(len(order)) if array.axes else long
    named = {
        role: each for each in siblings if (role := role_of(_heading(each))) and _length(each) > 1
    }
    if not {"x", "y"} <= named.keys() or len(order) != len(places):
        return array
    for own in (order, order.translate(str.maketrans("xy", "yx"))):
        axes = {name: places[own.index(name)] for name in "yx" if name in own}
        if len(axes) == 2 and all(array.shape[axes[n]] == _length(named[n]) for n in axes):
            values = {name: named[name].load().ravel().astype(float) for name in axes}
            if all(np.isfinite(v).all() and len(np.unique(v)) == len(v) for v in values.values()):
                labels = {
                    axes[n]: Labels.of(values[n], units.length_unit(_heading(named[n])))
                    for n in axes
                }
                letters = dict(zip(places, own, strict=True))
                stated = "".join(letters.get(axis, "?") for axis in range(len(array.shape)))
                return replace(
                    array, labels=labels, axes=stated, sources=tuple(named[n].name for n in axes)
                )
    return array


def _column(array: StoredArray) -> Column:
    numbers = array.load().ravel().astype(float)
    words, codes = np.unique(numbers, return_inverse=True)

    def refuse(row: int, what: str) -> InputError:
        return InputError(f"Value {row + 1} of {array.name} is not a number{what}.")

    return Column(_heading(array), array.name, numbers, codes + 1, np.r_[0, words], refuse)


def _as_list(vectors: Sequence[StoredArray], reading: Reading) -> Variable | None:
    """Vectors of one length, if their names make them spikes or cells."""
    name = " + ".join(each.name for each in vectors)
    if not roles.is_list(list(claims([*map(_heading, vectors)]))) or reading.asked.variable not in (
        None,
        name,
    ):
        return None
    columns = [*map(_column, vectors)]
    own = roles.given_roles(reading.settle("roles"), len(columns))
    roles.settle_roles(columns, own)
    return replace(
        lists.variable_of(columns, own), name=name, sources=tuple(v.name for v in vectors)
    )


def joined[Other](
    variables: Sequence[StoredArray | Other], reading: Reading
) -> list[Variable | Other]:
    """With coordinates given to their maps, and with the lists that vectors make."""
    arrays = sorted((each for each in variables if isinstance(each, StoredArray)), key=_folder)
    small = {folder: [a for a in own if _length(a)] for folder, own in groupby(arrays, _folder)}
    found: list[Variable | Other] = [
        _with_coordinates(each, small[_folder(each)]) if isinstance(each, StoredArray) else each
        for each in variables
    ]
    for vectors in small.values():
        for length, alike in groupby(sorted(vectors, key=_length), _length):
            if length > 1 and (own := _as_list(list(alike), reading)):
                found.append(own)
    return found
