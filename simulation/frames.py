"""A trial's spikes as a film of activity maps."""

import math

import numpy as np

from simulation.cortex.model import STEPS_PER_MS
from simulation.light import check_duration
from simulation.setups import Setup
from simulation.trials import Spikes


def frame_edges(duration_ms: int, frame_ms: float) -> np.ndarray:
    """In steps. The last frame ends with the trial, and takes in any remainder under 1 ms."""
    check_duration(frame_ms, 1)
    count = max(math.ceil((duration_ms - 0.501) / frame_ms), 1)
    edges_ms = np.append(np.arange(count) * frame_ms, duration_ms)
    return np.asarray(np.rint(edges_ms * STEPS_PER_MS), np.int64)


class FrameCounts:
    """Spikes per frame and bin, as they come in."""

    def __init__(self, setup: Setup, edges: np.ndarray, counts: np.ndarray | None = None) -> None:
        """It adds to `counts`, shaped (frame, row, column), or else to zeros."""
        self._bins, self.edges = setup.cell_bins, edges
        shape = (len(edges) - 1, *setup.spec.grid.shape)
        self.counts = np.zeros(shape, np.float32) if counts is None else counts

    def add(self, spikes: Spikes) -> None:
        bins = self._bins[spikes.cell]
        frames = np.searchsorted(self.edges[1:-1], spikes.step[bins >= 0], "right")
        places = frames * self.counts[0].size + bins[bins >= 0]
        np.add.at(self.counts.reshape(-1), places, self.counts.dtype.type(1))

    @property
    def hz_per_spike(self) -> np.ndarray:
        return np.asarray(1000 * STEPS_PER_MS / np.diff(self.edges), np.float32)[:, None, None]
