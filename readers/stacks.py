"""Laying an array out as maps, and picking among them."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from readers.choices import QuestionError, Reading, option
from readers.contents import StoredArray, check_pixels
from simulation.errors import InputError

#: Time, planes, channels, rows and columns.
AXIS_LETTERS = "tzcyx"
PARTS = ("orientation", "magnitude", "real", "imaginary")
MIN_SIDE, _MAX_ASPECT, _USUAL_ASPECT = 4, 16, 4


def could_be_a_map(rows: int, columns: int) -> bool:
    return MIN_SIDE <= min(rows, columns) >= max(rows, columns) / _MAX_ASPECT


def _sides(shape: list[int], axes: str) -> tuple[int, int]:
    return shape[axes.index("y")], shape[axes.index("x")]


def _aspect(shape: list[int], axes: str) -> float:
    sides = _sides(shape, axes)
    return max(sides) / min(sides) if min(sides) >= MIN_SIDE else np.inf


def _orders(shape: list[int]) -> Iterator[str]:
    """Each place where rows and then columns could stand. Any other axes are t, z and c."""
    if 2 <= len(shape) <= len(AXIS_LETTERS):
        others = AXIS_LETTERS[: len(shape) - 2]
        for order in map("".join, permutations(f"{others}yx")):
            is_in_order = order.replace("y", "").replace("x", "") == others
            if (
                is_in_order
                and order.index("y") < order.index("x")
                and could_be_a_map(*_sides(shape, order))
            ):
                yield order


def _usual_axes(array: StoredArray, shape: list[int]) -> str | None:
    """The file's own, or else its format's custom, unless the shape speaks for another."""
    if array.axes:
        return "".join(axis for axis, side in zip(array.axes, array.shape, strict=True) if side > 1)
    if len(shape) != 3:
        return array.order.replace("t", "") if len(shape) == 2 else None
    own, best = _aspect(shape, array.order), min(_aspect(shape, axes) for axes in _orders(shape))
    return None if own > best and (own > _USUAL_ASPECT or best == 1) else array.order


def _ask_for_axes(array: StoredArray, shape: list[int]) -> QuestionError:
    def label(axes: str) -> str:
        rows, columns = _sides(shape, axes)
        count = np.prod(shape) // (rows * columns)
        return f"{count} maps of {rows} x {columns}" if count > 1 else "One map"

    possible = sorted(_orders(shape), key=lambda axes: _aspect(shape, axes))
    return QuestionError(
        f"The array is shaped {array.shape}. Say which axis is time (t), the rows (y), the columns "
        "(x), and any planes (z) or channels (c), as `axes`: "
        f"{', or '.join(f'{axes} for {label(axes)}' for axes in possible)}.",
        (option(f"{label(axes)} ({axes})", axes=axes) for axes in possible),
    )


def settle_axes(array: StoredArray, reading: Reading) -> str:
    """A letter for each axis that is longer than 1."""
    if not any(_orders(shape := [side for side in array.shape if side > 1])):
        raise InputError(
            f"An array shaped {array.shape} is not a map or a stack of them. A map has at least "
            f"{MIN_SIDE} rows and columns, and no side over {_MAX_ASPECT} times the other."
        )
    axes = reading.settle("axes", _usual_axes(array, shape)) or ""
    is_sound = len(axes) == len({*axes}) == len(shape) and {"x", "y"} <= {*axes} <= {*AXIS_LETTERS}
    if not (is_sound and could_be_a_map(*_sides(shape, axes))):
        raise _ask_for_axes(array, shape)
    check_pixels(*_sides(shape, axes))
    return str(axes)


def _pick(name: str, count: int, reading: Reading) -> int:
    if (number := reading.settle(name)) is None or number >= count:
        raise QuestionError(
            f"The file holds {count} {name}s. Choose one as `{name}`, from 0 to {count - 1}.",
            (option(f"{name.title()} {n}", **{name: n}) for n in range(min(count, 12))),
        )
    reading.notes.append(f"It is {name} {number}, of {count}.")
    return int(number)


def as_stack(array: StoredArray, axes: str, reading: Reading) -> np.ndarray:
    """The file's own values of one plane and channel, shaped (map, row, column)."""
    shape, names = [side for side in array.shape if side > 1], {"z": "plane", "c": "channel"}
    picked = tuple(
        _pick(names[axis], side, reading) if axis in names else slice(None)
        for axis, side in zip(axes, shape, strict=True)
    )
    left = [axis for axis in axes if axis not in names]
    values = (
        array.load().reshape(shape)[picked].transpose([left.index(a) for a in "tyx" if a in left])
    )
    return values if "t" in left else values[None]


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
        window = stack[first : last + 1]
        return np.asarray(
            stack[first] if first == last else window.mean(0, np.result_type(window, float))
        )


def real_part(values: np.ndarray, reading: Reading) -> np.ndarray:
    """A complex number's angle is twice the preferred orientation, and its size the tuning."""
    if values.dtype.kind != "c":
        return values
    angle = reading.asked.orientation_deg
    part = reading.settle("part", None if angle is None else "orientation")
    if part is None or (part == "orientation" and reading.settle("orientation_deg") is None):
        raise QuestionError(
            "The values are complex, as in a map of orientations. Give the `orientation_deg` whose "
            "response is wanted, or set `part` to magnitude, real or imaginary.",
            [
                *(
                    option(f"The response to {deg}°", part="orientation", orientation_deg=deg)
                    for deg in (0, 45, 90, 135)
                ),
                option("The magnitude", part="magnitude"),
            ],
        )
    if part == "orientation":
        reading.notes.append(
            f"It is the response to {angle:g}°, with the angle as twice the preferred one."
        )
        turned = values * np.exp(-2j * np.radians(angle or 0))
        return np.asarray((np.abs(turned) + turned.real).clip(0) / 2)
    reading.notes.append(
        f"Of each complex value, it takes the {part}{' part' * (part != 'magnitude')}."
    )
    return np.asarray(
        np.abs(values) if part == "magnitude" else values.real if part == "real" else values.imag
    )
