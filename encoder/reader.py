"""From an activity map back to a picture. It learns from natural vision alone."""

import numpy as np
import torch
from torch import Tensor, nn

from encoder.likeness import edges
from encoder.sessions import screen
from learning.datasets import Pairs
from learning.training import Lesson
from learning.weights import WithFixedArrays
from simulation.maps import Grid, sampling_matrix
from simulation.setups import Setup
from simulation.spec import SetupSpec

_TRAITS, _WIDTH, _DILATIONS = 4, 32, (1, 2, 3, 1)
_QUIET_HZ = 3.0
_EDGES = 1.0
_AT_ONCE = 64


def window(spec: SetupSpec) -> Grid:
    """The screen's pixels that the map covers."""
    pixels = screen(spec)
    half = max(round(spec.grid.side_um / pixels.pitch_um / 2), 1)
    return Grid(min(2 * half, pixels.count), pixels.pitch_um)


def covered(pictures: np.ndarray, spec: SetupSpec) -> np.ndarray:
    """The part of pictures on the screen that lies in the `window`."""
    start = (pictures.shape[-1] - (count := window(spec).count)) // 2
    return pictures[..., start : start + count, start : start + count]


def _tuning(setup: Setup) -> np.ndarray:
    """For each bin, 1 and the mean of its cells' preferred orientations, as a point on a circle."""
    cells, grid = setup.mapped_cells, setup.spec.grid
    angles = 2 * setup.cortex.orientation_rad[cells]
    sums = [
        np.bincount(setup.cell_bins[cells], wave, grid.count**2)
        for wave in (np.ones(len(cells)), np.cos(angles), np.sin(angles))
    ]
    return np.asarray((sums / np.maximum(sums[0], 1)).reshape(-1, *grid.shape), np.float32)


class Reader(WithFixedArrays):
    """It pools the map by what each bin prefers, and is the same everywhere after that.

    The pooling is linear, so a mean of trials reads as a trial with less noise.
    """

    tuning: Tensor
    pooling: Tensor
    usual_hz: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.spec = spec = setup.spec
        self.keep(tuning=_tuning(setup), pooling=sampling_matrix(spec.grid, window(spec), 0))
        self.register_buffer("usual_hz", torch.zeros(spec.grid.shape))
        #: What else a bin tells, such as the side of an edge that its cells would have light.
        self.traits = nn.Parameter(0.01 * torch.randn(_TRAITS, *spec.grid.shape))
        self.first = nn.Conv2d(2 * len(self.tuning) + _TRAITS, _WIDTH, 3, padding=1)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.SiLU(), nn.Conv2d(_WIDTH, _WIDTH, 3, padding=step, dilation=step))
            for step in _DILATIONS
        )
        self.last = nn.Sequential(nn.SiLU(), nn.Conv2d(_WIDTH, 1, 3, padding=1))

    def forward(self, rates_hz: Tensor) -> Tensor:
        surplus = (rates_hz - self.usual_hz) / (self.usual_hz + _QUIET_HZ).sqrt()
        planes = torch.cat([self.tuning, self.traits]) * surplus[:, None] / 2
        known = (self.pooling @ self.tuning @ self.pooling.T).expand(len(planes), -1, -1, -1)
        inputs = torch.cat([self.pooling @ planes @ self.pooling.T, known], 1)
        values = self.first(inputs.contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            values = values + block(values)
        pictures: Tensor = 0.5 + 0.2 * self.last(values)[:, 0]
        return pictures

    @torch.no_grad()
    def read(self, rates_hz: np.ndarray) -> np.ndarray:
        """A stack of maps, as pictures of the `window`."""
        batches = torch.tensor(rates_hz, dtype=torch.float32).split(_AT_ONCE)
        return torch.cat([self.forward(batch) for batch in batches]).clamp(0, 1).numpy()


class Perceiving(Lesson[Pairs]):
    """Edges are scored too: where it cannot tell which side is light, pixels alone leave grey."""

    def __init__(self, reader: Reader, device: str) -> None:
        super().__init__(reader, device)
        self.reader = reader

    def scores(self, pairs: Pairs, rng: np.random.Generator) -> dict[str, Tensor]:
        seen = self.reader.forward(self.tensor(pairs.rates_hz))
        shown = self.tensor(covered(pairs.patterns, self.reader.spec))
        pixels, outlines = (
            (seen - shown).square().mean(),
            (edges(seen) - edges(shown)).square().mean(),
        )
        return {"loss": pixels + _EDGES * outlines, "pixels": pixels, "edges": outlines}
