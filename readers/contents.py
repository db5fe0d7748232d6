"""The things that a file can hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from simulation.errors import InputError

MAX_SIDE = 8192
MAX_UNPACKED_BYTES = 2**30


class NamedFile(NamedTuple):
    path: Path
    #: What its user calls it. The ending decides the format.
    name: str

    @classmethod
    def at(cls, path: str | Path) -> Self:
        return cls(Path(path), Path(path).name)

    @property
    def ending(self) -> str:
        return Path(self.name).suffix.lower()


class Labels(NamedTuple):
    """What a file says of where each row, or each column, lies."""

    values: np.ndarray
    #: Whether they are lengths. If not, they only number the lines.
    are_lengths: bool = True
    unit: str | None = None
    #: Whether the file calls them x or y, or gives their unit.
    are_named: bool = True

    @classmethod
    def of(cls, values: np.ndarray, unit: str | None, *, are_named: bool = True) -> Self:
        """Whole numbers a step of 1 apart, in no unit, only number the lines."""
        is_numbering = np.diff(np.sort(values)).min() == 1 and not (values % 1).any()
        return cls(values, bool(unit) or not is_numbering, unit, are_named)


@dataclass(frozen=True, eq=False)
class StoredArray:
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], np.ndarray]
    #: How the format's custom orders a stack's frames (t), rows (y) and columns (x).
    order: str = "tyx"
    #: A letter for each axis, if the file names them. Planes are z, and channels c.
    axes: str = ""
    #: The value of white, for an image. An image's values are not rates.
    white: float | None = None
    unit: str = ""
    #: A pixel's height and width.
    pixel_um: tuple[float, float] | None = None
    #: For each axis that has them.
    labels: dict[int, Labels] = field(default_factory=dict)
    #: Whether the file says that its NaN were not measured.
    has_gaps: bool = False
    #: When each frame begins, in s.
    onsets_s: Callable[[], np.ndarray] | None = None
    #: Whether it may be a map. A series of voltages, for one, is not.
    is_spatial: bool = True
    #: Whether it stays on disk when it is loaded.
    is_mapped: bool = False
    #: The names of other variables that it has drawn on.
    sources: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.dtype.kind in "biufc"

    @property
    def description(self) -> str:
        return f"{self.dtype.name}, shaped {self.shape}"


@dataclass(frozen=True)
class Positions:
    #: Shaped (cell, 2), or (cell, 3) if the file does not say which axis is depth.
    places: np.ndarray
    #: Each cell's id as text. Without them, the rows are in the order of the recording's cells.
    ids: np.ndarray | None = None
    unit: str | None = None
    populations: np.ndarray | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Cells:
    name: str = ""
    #: Each cell's id as text. Cells of different populations may share one.
    ids: np.ndarray
    populations: np.ndarray | None = None
    positions: Positions | None = None
    #: Whether the file puts its cells in an order, which positions without ids may follow.
    is_ordered: bool = False
    sources: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CellRates(Cells):
    rates_hz: np.ndarray

    @property
    def description(self) -> str:
        return f"the rates of {len(self.ids):,} cells"


@dataclass(frozen=True, kw_only=True)
class SpikeTimes(Cells):
    """Intervals are shaped (interval, 2), in the unit of the times."""

    cell: np.ndarray  # of each spike, as a place in `ids`
    time: np.ndarray
    time_unit: str | None = None
    sampling_hz: float | None = None
    #: Of each spike, from 0, if a column gives it.
    trial: np.ndarray | None = None
    trials: np.ndarray | None = None
    invalid: np.ndarray | None = None
    #: For each cell, when it was being recorded.
    observed: list[np.ndarray] | None = None
    #: Whether its program deals the cells out over several files, as NEST does.
    is_dealt: bool = False

    @property
    def description(self) -> str:
        unit = f", timed in {self.time_unit}" if self.time_unit else ""
        return f"{len(self.time):,} spikes of {len(self.ids):,} cells{unit}"


Variable = StoredArray | SpikeTimes | CellRates


def check_unpacked(shape: tuple[int, ...], itemsize: int = 1) -> None:
    if (size := math.prod(shape) * itemsize) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"That unpacks to {size / 2**30:.1f} GB, and the most is {MAX_UNPACKED_BYTES >> 30} "
            "GB. Save the part that you need on its own."
        )


def check_pixels(rows: int, columns: int) -> None:
    if max(rows, columns) > MAX_SIDE:
        raise InputError(f"The map is {rows} x {columns}. The most is {MAX_SIDE} on a side.")
