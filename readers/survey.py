"""What a map's values are like, found without copying a large one whole."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from simulation.maps import bands


def measured(values: np.ndarray) -> Iterator[np.ndarray]:
    """Those that are not NaN, some at a time."""
    parts = (values[band].astype(float) for band in bands(values))
    return (own for part in parts if len(own := part[~np.isnan(part)]))


class Survey(NamedTuple):
    #: All but `size` leave NaN out.
    size: int
    known: int
    negative: int
    low: float
    high: float
    mean: float

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        known, negative, low, high, total = 0, 0, np.inf, -np.inf, 0.0
        with np.errstate(over="ignore", invalid="ignore"):
            for part in measured(values):
                known, negative = known + len(part), negative + int(np.count_nonzero(part < 0))
                low, high, total = min(low, part.min()), max(high, part.max()), total + part.sum()
        return cls(values.size, known, negative, float(low), float(high), total / max(known, 1))
