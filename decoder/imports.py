"""The thesis's arrays of stimuli and activity, as a dataset."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from learning import datasets
from simulation.errors import InputError
from simulation.maps import MAX_RATE_HZ, Grid, sampling_matrix

#: `row-column` is a picture's order. In `x-y`, Mozaik's, axis 0 runs along +x and axis 1 along +y.
AXES = ("row-column", "x-y")
_SIDES = range(12, 513)
_SAMPLE, _COARSE = 256, 12
_CLEARLY_BETTER = 0.1  # in correlation

#: Reads the whole array lazily. It is called for each chunk, so that read pages are let go.
Loader = Callable[[], np.ndarray]


@dataclass(frozen=True)
class _Turn:
    """One of the eight ways to lay a square on itself."""

    swap: bool = False
    rows: int = 1
    columns: int = 1

    def __call__(self, stack: np.ndarray) -> np.ndarray:
        return (stack.swapaxes(1, 2) if self.swap else stack)[:, :: self.rows, :: self.columns]


_TURNS = [_Turn(s, r, c) for s in (False, True) for r in (1, -1) for c in (1, -1)]
_FROM_AXES = dict(zip(AXES, (_Turn(), _Turn(swap=True, rows=-1)), strict=True))


def _stack(source: Loader, what: str) -> np.ndarray:
    array = source()
    if array.ndim == 3 and array.shape[0] == array.shape[1] != array.shape[2]:  # as in MATLAB
        array = np.moveaxis(array, -1, 0)
    single = tuple(axis for axis in (1, 3) if array.ndim == 4 and array.shape[axis] == 1)
    stack = array.squeeze(single[:1])
    if (
        stack.ndim != 3
        or not len(stack)
        or stack.shape[1] != stack.shape[2]
        or stack.shape[1] not in _SIDES
    ):
        raise InputError(
            f"The {what} must be shaped (N, 1, H, W), with H = W from {_SIDES[0]} to {_SIDES[-1]}, "
            f"but the array is shaped {array.shape}."
        )
    return stack


def _read(source: Loader, what: str, most: float, gain: float, numbers: range) -> np.ndarray:
    values = _stack(source, what)[numbers.start : numbers.stop].astype(np.float32) * np.float32(
        gain
    )
    if not (valid := ((values >= 0) & (values <= most)).all((1, 2))).all():
        bad = int(valid.argmin())
        raise InputError(
            f"The {what} must lie in [0, {most:g}], but number {numbers[bad]} runs from "
            f"{values[bad].min():g} to {values[bad].max():g}. Give the stimuli first and the "
            "activity, in Hz, second, both as they are before the thesis's preprocessing."
        )
    return values


def _coarse(stack: np.ndarray) -> np.ndarray:
    """What varies from pair to pair and from place to place, at unit length."""
    side = stack.shape[-1]
    matrix = sampling_matrix(Grid(side, _COARSE), Grid(_COARSE, side), 0)
    coarse = matrix @ stack @ matrix.T
    coarse = coarse - coarse.mean(0)
    coarse = coarse - coarse.mean((1, 2), keepdims=True)
    return np.asarray(coarse / (np.linalg.norm(coarse) + 1e-12))


def _alignment(stimuli: np.ndarray, rates_hz: np.ndarray, expected: _Turn) -> _Turn:
    """The turn that lays the activity under its light."""
    light, activity = _coarse(stimuli), _coarse(np.log1p(rates_hz))
    match = {turn: float((light * turn(activity)).sum()) for turn in _TURNS}
    best = max(match, key=match.__getitem__)
    by_chance = 8 / np.sqrt(light.size)
    return best if match[best] - match[expected] > max(_CLEARLY_BETTER, by_chance) else expected


def import_pairs(
    folder: Path,
    stimuli: Loader,
    activity: Loader,
    axes: str,
    progress: Callable[[float], None],
    max_rate_hz: float = MAX_RATE_HZ,
    gain: float = 1,
) -> tuple[int, list[str]]:
    """Store the pairs, with activity times `gain` as Hz. Return their number, and notes."""
    count, maps = len(_stack(stimuli, "stimuli")), len(_stack(activity, "activity maps"))
    if count != maps:
        raise InputError(f"There are {count:,} stimuli, but {maps:,} activity maps.")
    read_stimuli = partial(_read, stimuli, "stimuli", 1, 1)
    read_maps = partial(_read, activity, "activity maps", max_rate_hz, gain)
    upright, sample = _FROM_AXES[axes], range(min(count, _SAMPLE))
    aligned = _alignment(upright(read_stimuli(sample)), read_maps(sample), upright)

    # Repeats of a stimulus are one source, so that they share a split.
    known: dict[bytes, int] = {}
    sources = [
        known.setdefault(hashlib.sha256(picture.tobytes()).digest(), len(known))
        for numbers in datasets.chunk_ranges(count)
        for picture in read_stimuli(numbers)
    ]
    splits = datasets.split_sources(len(known), seed=0)[sources]

    def make(numbers: range) -> datasets.Pairs:
        return datasets.Pairs(
            upright(read_stimuli(numbers)).astype(np.float16),
            np.empty((len(numbers), 0), np.uint16),
            aligned(read_maps(numbers)),
            splits[numbers.start : numbers.stop],
        )

    datasets.fill(folder, count, make, progress)
    notes = [f"The stimuli were read in {axes} order."]
    if aligned != upright:
        notes.append("The maps were in another order, and were turned to lie under their stimuli.")
    return count, notes
