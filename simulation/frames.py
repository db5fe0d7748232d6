"""A trial's spikes as a film of activity maps."""

import math
from typing import TYPE_CHECKING

import numpy as np

from simulation.cortex.model import STEPS_PER_MS
from simulation.light import check_duration
from simulation.trials import Spikes

if TYPE_CHECKING:
    from simulation.setups import Setup


def frame_edges(duration_ms: int, frame_ms: float) -> np.ndarray:
    """In steps. The last frame ends with the trial, and takes in any remainder under 1 ms."""
    check_duration(frame_ms, 1)
    count = max(math.ceil((duration_ms - 0.501) / frame_ms), 1)
    edges_ms = np.append(np.arange(count) * frame_ms, duration_ms)
    return np.asarray(np.rint(edges_ms * STEPS_PER_MS), np.int64)


def hz_per_spike(edges: np.ndarray) -> np.ndarray:
    """In each frame, shaped to multiply its counts."""
    return np.asarray(1000 * STEPS_PER_MS / np.diff(edges), np.float32)[:, None, None]


class FrameCounts:
    """Spikes per frame and bin, as they come in."""

    def __init__(
        self,
        setup: Setup,
        edges: np.ndarray,
        counts: np.ndarray | None = None,
        dtype: type = np.float32,
    ) -> None:
        """It adds to `counts`, shaped (frame, row, column), or else to zeros."""
        self._bins, shape = setup.cell_bins, (len(edges) - 1, *setup.spec.grid.shape)
        self._frames = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
        self.counts = np.zeros(shape, dtype) if counts is None else counts

    def add(self, spikes: Spikes) -> None:
        mapped = (self._bins >= 0)[spikes.cell]
        frames, bins = self._frames[spikes.step[mapped]], self._bins[spikes.cell[mapped]]
        places = frames * self.counts[0].size + bins
        np.add.at(self.counts.reshape(-1), places, self.counts.dtype.type(1))


def count_frames(
    setup: Setup, spikes: Spikes, edges: np.ndarray, dtype: type = np.float32
) -> np.ndarray:
    """Of a whole trial."""
    (frames := FrameCounts(setup, edges, dtype=dtype)).add(spikes)
    return frames.counts
