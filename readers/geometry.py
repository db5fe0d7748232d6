"""Turning maps so that row 0 is on top, and finding the size and place that their file gives."""

from typing import NamedTuple

import numpy as np

from readers.choices import QuestionError, Reading, option
from readers.contents import Labels, StoredArray, check_pixels, check_unpacked
from readers.units import UM_PER
from simulation.errors import InputError

#: The corner where the file's first value lies, and the steps of rows and columns that follow.
ORIGINS = {
    "top-left": (1, 1),
    "bottom-left": (-1, 1),
    "top-right": (1, -1),
    "bottom-right": (-1, -1),
}
#: Lengths that span less than this, in no stated unit, may be in mm.
_LEAST_SPAN_UM = 50.0


class Footprint(NamedTuple):
    """In `unit`, where the file gives one."""

    #: Its height and width.
    pixel: tuple[float, float]
    #: Its x and y.
    centre: tuple[float, float] = (0.0, 0.0)
    unit: str | None = "um"


def settle_length_unit(span: float, stated: str | None, reading: Reading) -> str:
    unit = reading.settle("position_unit", stated or ("um" if span >= _LEAST_SPAN_UM else None))
    if unit is None:
        raise QuestionError(
            f"The positions span {span:g}, in no stated unit. Set `position_unit` to m, mm or um.",
            (option(f"{span:g} {unit}", position_unit=unit) for unit in ("mm", "um", "m")),
        )
    return str(unit)


def _slots(labels: Labels, reading: Reading) -> tuple[np.ndarray, float]:
    """Each line's place on an even grid that rises with the labels, and that grid's step."""
    low, span = labels.values.min(), float(np.ptp(labels.values))
    gaps = np.diff(np.sort(labels.values))
    step = span / (gaps / gaps[gaps < 1.5 * gaps.min()].mean()).round().sum()
    slots = (labels.values - low) / step
    if np.abs(slots - slots.round()).max() <= 0.15 and slots.max() < 4 * len(slots):
        return slots.round().astype(int), float(step)
    if labels.are_lengths and not reading.asked.pixel_um:
        reading.settle("pixel_um")
        raise InputError(
            f"The labels from {low:g} to {low + span:g} are not evenly spaced. Give the map as a "
            "list of x, y and rate, or give `pixel_um` to take its lines as even."
        )
    return labels.values.argsort().argsort(), span / (len(slots) - 1)


def _spread(stack: np.ndarray, axis: int, slots: np.ndarray, reading: Reading) -> np.ndarray:
    """With each line in its slot, and NaN in those that have none."""
    if (np.diff(slots) == 1).all():
        return stack
    shape = list(stack.shape)
    shape[axis] = int(slots.max()) + 1
    check_pixels(*shape[1:])
    check_unpacked(tuple(shape), 8)
    spread = np.full(shape, np.nan, np.result_type(stack, np.float32))
    spread.swapaxes(0, axis)[slots] = stack.swapaxes(0, axis)
    lines, absent = ("rows", "columns")[axis - 1], shape[axis] - len(slots)
    more = f", and {absent} that have none count as unmeasured" * bool(absent)
    reading.notes.append(f"Its {lines} were placed by their labels{more}.")
    return spread


def _settle_origin(y: Labels | None, rises: dict[str, bool], reading: Reading) -> str:
    if y and rises.get("y") and not y.are_named and reading.settle("origin") is None:
        raise QuestionError(
            f"The rows are labelled {y.values[0]:g} to {y.values[-1]:g}. If that is y, the first "
            "row is the lowest. Set `origin` to bottom-left or top-left.",
            [
                option("The first row is at the bottom", origin="bottom-left"),
                option("It is at the top", origin="top-left"),
            ],
        )
    usual = f"{'bottom' if rises.get('y') else 'top'}-{'left' if rises.get('x', True) else 'right'}"
    return str(reading.settle("origin", usual))


def upright(
    stack: np.ndarray, array: StoredArray, axes: str, reading: Reading
) -> tuple[np.ndarray, Footprint | None]:
    """`stack` is the array as `axes` lay it out. y runs up, and x to the right."""
    long = [axis for axis, side in enumerate(array.shape) if side > 1]
    labels = {name: own for name in "yx" if (own := array.labels.get(long[axes.index(name)]))}
    steps, middles, rises = {}, {}, {}
    for name, own in labels.items():
        slots, step = _slots(own, reading)
        falls = bool((np.diff(slots) < 0).all()) and (own.are_lengths or name == "y")
        stack = _spread(stack, 1 + (name == "x"), slots.max() - slots if falls else slots, reading)
        if own.are_lengths:
            steps[name], rises[name] = step, not falls
            middles[name] = float(own.values.min() + own.values.max()) / 2
    origin = _settle_origin(labels.get("y"), rises, reading)
    if axes.index("y") > axes.index("x") or axes[-1] == "t" or origin != "top-left":
        reading.notes.append(f"Its axes are {', '.join(axes)}, and it starts at the {origin}.")
    rows, columns = ORIGINS[origin]
    footprint = Footprint(array.pixel_um) if array.pixel_um else None
    if steps:
        stated = {name: labels[name].unit for name in steps}
        unit = stated.get("x") or stated.get("y")
        factor = {n: UM_PER[u] / UM_PER[unit] if u and unit else 1 for n, u in stated.items()}
        sizes = {name: step * factor[name] for name, step in steps.items()}
        height, width = (sizes.get(name, next(iter(sizes.values()))) for name in "yx")
        x, y = (middles.get(name, 0) * factor.get(name, 1) for name in "xy")
        footprint = Footprint((height, width), (x, y), unit)
    return stack[:, ::rows, ::columns], footprint
