"""The things that a file can hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simulation.errors import InputError

MAX_SIDE = 8192
MAX_UNPACKED_BYTES = 2**30


@dataclass(frozen=True)
class Array:
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], np.ndarray]
    #: How the format orders a stack's frames (t), rows (y) and columns (x).
    order: str = "tyx"
    #: Whether the file states that order, or it is only the custom.
    states_order: bool = False
    #: The value of white, for an image. An image's values are not rates.
    white: int | None = None
    unit: str = ""
    #: Whether it stays on disk when it is loaded.
    is_mapped: bool = False
    notes: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.dtype.kind in "biuf"

    @property
    def description(self) -> str:
        return f"{self.dtype.name}, shaped {self.shape}"


@dataclass(frozen=True)
class Positions:
    xy: np.ndarray  # (cell, 2)
    #: Each cell's id as text. Without them, the rows are in the order of the recording's cells.
    ids: np.ndarray | None = None
    unit: str | None = None
    populations: np.ndarray | None = None


@dataclass(frozen=True)
class Spikes:
    name: str
    #: Each cell's id as text.
    ids: np.ndarray
    cell: np.ndarray  # of each spike, as a place in `ids`
    time: np.ndarray
    time_unit: str | None = None
    positions: Positions | None = None
    #: The start and stop of each trial, in the unit of the times.
    trials: np.ndarray | None = None

    @property
    def description(self) -> str:
        unit = f", timed in {self.time_unit}" if self.time_unit else ""
        return f"{len(self.time):,} spikes of {len(self.ids):,} cells{unit}"


Variable = Array | Spikes


def check_unpacked(shape: tuple[int, ...], itemsize: int = 1) -> None:
    if (size := math.prod(shape) * itemsize) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"That unpacks to {size / 2**30:.1f} GB, and the most is {MAX_UNPACKED_BYTES >> 30} "
            "GB. Save the part that you need on its own."
        )
