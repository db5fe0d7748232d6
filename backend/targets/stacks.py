"""Laying an array out as maps, row 0 on top, and picking among them."""

from itertools import permutations

import numpy as np

from backend.targets.choices import QuestionError, Reading, option
from backend.targets.formats.contents import Array
from backend.targets.formats.images import check_pixels
from simulation.errors import InputError

#: The corner where the file's first value lies, and the steps of rows and columns that follow.
ORIGINS = {
    "top-left": (1, 1),
    "bottom-left": (-1, 1),
    "top-right": (1, -1),
    "bottom-right": (-1, -1),
}
AXES = ("yx", "xy", *map("".join, permutations("tyx")))
_MIN_SIDE, _MAX_ASPECT, _USUAL_ASPECT = 4, 16, 4


def _sides(shape: list[int], axes: str) -> tuple[int, int]:
    return shape[axes.index("y")], shape[axes.index("x")]


def _aspect(shape: list[int], axes: str) -> float:
    sides = _sides(shape, axes)
    return max(sides) / min(sides) if min(sides) >= _MIN_SIDE else np.inf


def _usual_axes(array: Array, shape: list[int]) -> str | None:
    """The format's own order, unless the shape speaks for another."""
    if len(shape) == 2:
        return array.order.replace("t", "")
    own, best = _aspect(shape, array.order), min(_aspect(shape, axes) for axes in AXES[2:])
    is_doubtful = own > best and (own > _USUAL_ASPECT or best == 1)
    return None if is_doubtful and not array.states_order else array.order


def _ask_for_axes(array: Array, shape: list[int]) -> QuestionError:
    possible = [
        axes for axes in AXES if len(axes) == len(shape) and "xy" not in axes.replace("t", "")
    ]
    labels = {
        axes: "{} maps of {} x {}".format(shape[axes.find("t")], *_sides(shape, axes))
        if "t" in axes
        else "One map"
        for axes in sorted(possible, key=lambda axes: _aspect(shape, axes))
        if _aspect(shape, axes) <= _MAX_ASPECT
    }
    listed = ", or ".join(f"{axes} for {label}" for axes, label in labels.items())
    return QuestionError(
        f"The array is shaped {array.shape}. Say which axis is time (t), which the rows (y) and "
        f"which the columns (x), as `axes`: {listed}.",
        (option(f"{label} ({axes})", axes=axes) for axes, label in labels.items()),
    )


def _settle_axes(array: Array, shape: list[int], reading: Reading) -> str:
    fits = [
        axes for axes in AXES if len(axes) == len(shape) and _aspect(shape, axes) <= _MAX_ASPECT
    ]
    if not fits:
        raise InputError(
            f"An array shaped {array.shape} is not a map or a stack of them. A map has at least "
            f"{_MIN_SIDE} rows and columns, and no side over {_MAX_ASPECT} times the other. A list "
            "of spikes needs the headings cell and time_ms."
        )
    if (axes := reading.settle("axes", _usual_axes(array, shape))) not in fits:
        raise _ask_for_axes(array, shape)
    check_pixels(*_sides(shape, axes))
    return str(axes)


def as_stack(array: Array, reading: Reading) -> np.ndarray:
    """The file's own values, shaped (map, row, column). Axes of length 1 do not count."""
    shape = [side for side in array.shape if side > 1]
    axes, origin = _settle_axes(array, shape, reading), reading.settle("origin", "top-left")
    if axes not in ("yx", "tyx") or origin != "top-left":
        reading.notes.append(f"Its axes are {', '.join(axes)}, and it starts at the {origin}.")
    values = array.load().reshape(shape).transpose([axes.index(a) for a in "tyx" if a in axes])
    rows, columns = ORIGINS[origin]
    return values.reshape(-1, *values.shape[-2:])[:, ::rows, ::columns]


def pick_map(stack: np.ndarray, reading: Reading) -> np.ndarray:
    """One of them, or the mean over a window."""
    count, asked = len(stack), reading.asked
    if count == 1 and not asked.index:
        return np.asarray(stack[0])
    first = reading.settle("index", None if asked.last_index is None else 0)
    last = reading.settle("last_index", first)
    if first is None or not first <= last < count:
        raise QuestionError(
            f"The file holds {count} map{'s' * (count > 1)}. Choose one by its `index`, from 0 to "
            f"{count - 1}, or the mean from there up to `last_index`.",
            [
                option("The first", index=0, last_index=0),
                option("The mean of all", index=0, last_index=count - 1),
            ],
        )
    which = f"map {first}" if first == last else f"the mean of maps {first} to {last}"
    reading.notes.append(f"It is {which}, of {count}.")
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(stack[first] if first == last else stack[first : last + 1].mean(0, float))
