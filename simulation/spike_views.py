"""A trial's spikes in time: rasters, population rates and a film of the map."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simulation.cortex.model import STEPS_PER_MS
from simulation.setups import Setup
from simulation.trials import Spikes

_RASTER_ROWS = 120
_MOST_FRAMES = 15
_MOST_RATE_BINS = 150


class Raster(NamedTuple):
    time_ms: np.ndarray
    row: np.ndarray
    rows: int


class Frame(NamedTuple):
    start_ms: int
    stop_ms: int
    rates_hz: np.ndarray


def _edges_ms(setup: Setup, most: int) -> np.ndarray:
    duration_ms = setup.spec.trial_ms
    return np.append(np.arange(0, duration_ms, -(-duration_ms // most)), duration_ms)


def raster(setup: Setup, spikes: Spikes, population: str) -> Raster:
    """The spikes of an even sample of a population, whose rows run from left to right."""
    cells = setup.cortex.cells[population]
    by_x = cells.start + np.argsort(setup.cortex.x_um[cells])
    sample = by_x[:: -(-len(by_x) // _RASTER_ROWS)]
    rows = np.full(setup.cortex.cell_count, -1)
    rows[sample] = np.arange(len(sample))
    shown = rows[spikes.cell] >= 0
    return Raster(spikes.time_ms[shown], rows[spikes.cell[shown]], len(sample))


def population_rate(setup: Setup, spikes: Spikes, population: str) -> tuple[np.ndarray, np.ndarray]:
    """The centres of time bins in ms, and the mean rate of a cell in Hz."""
    cells, edges_ms = setup.cortex.cells[population], _edges_ms(setup, _MOST_RATE_BINS)
    own = (spikes.cell >= cells.start) & (spikes.cell < cells.stop)
    counts, _ = np.histogram(spikes.step[own], edges_ms * STEPS_PER_MS)
    rate_hz = 1000 * counts / np.diff(edges_ms) / (cells.stop - cells.start)
    return (edges_ms[:-1] + edges_ms[1:]) / 2, rate_hz


def film(setup: Setup, spikes: Spikes) -> list[Frame]:
    """The activity map in successive windows."""
    edges_ms, ms = _edges_ms(setup, _MOST_FRAMES).tolist(), spikes.step // STEPS_PER_MS
    return [
        Frame(
            start,
            stop,
            setup.activity_map(spikes.cell[(ms >= start) & (ms < stop)], stop - start),
        )
        for start, stop in pairwise(edges_ms)
    ]
