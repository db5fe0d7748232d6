"""A trial's spikes in time: rasters, population rates and a film of the map."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simulation.cortex.model import STEPS_PER_MS
from simulation.frames import count_frames, frame_edges, hz_per_spike
from simulation.setups import Setup
from simulation.trials import Spikes

_RASTER_ROWS, _RASTER_SPIKES = 120, 10_000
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


def _edges(duration_ms: int, most: int) -> np.ndarray:
    return frame_edges(duration_ms, math.ceil(duration_ms / most))


def of_population(setup: Setup, spikes: Spikes, population: str) -> Spikes:
    cells = setup.cortex.cells[population]
    own = (spikes.cell >= cells.start) & (spikes.cell < cells.stop)
    return Spikes(spikes.cell[own], spikes.step[own])


def raster(setup: Setup, own: Spikes, population: str) -> Raster:
    """An even sample of a population, from left to right. Many spikes make it a smaller one."""
    cells = setup.cortex.cells[population]
    by_x = cells.start + np.argsort(setup.cortex.x_um[cells])
    sample = by_x[:: math.ceil(max(len(by_x) / _RASTER_ROWS, len(own.cell) / _RASTER_SPIKES))]
    rows = np.full(setup.cortex.cell_count, -1, np.int16)
    rows[sample] = np.arange(len(sample))
    shown = Spikes(*np.compress(rows[own.cell] >= 0, own, 1))
    return Raster(shown.time_ms, rows[shown.cell], len(sample))


def population_rate(own: Spikes, cells: int, duration_ms: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres of time bins in ms, and the mean rate of one of the cells in Hz."""
    edges = _edges(duration_ms, _MOST_RATE_BINS)
    counts = np.bincount(own.step // edges[1], minlength=len(edges) - 1)
    return (edges[:-1] + edges[1:]) / 2 / STEPS_PER_MS, counts * hz_per_spike(edges).ravel() / cells


def film(setup: Setup, spikes: Spikes, duration_ms: int) -> list[Frame]:
    """The activity map in successive windows."""
    edges = _edges(duration_ms, _MOST_FRAMES)
    ends_ms, maps_hz = (
        pairwise((edges // STEPS_PER_MS).tolist()),
        count_frames(setup, spikes, edges) * hz_per_spike(edges),
    )
    return [Frame(*ends, own) for ends, own in zip(ends_ms, maps_hz, strict=True)]
