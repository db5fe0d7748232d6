"""The classical models of one cell at a time: linear-nonlinear (LN) and quadratic (GQM).

Each filter is a sum of two products of a map and a time course, under a Gaussian envelope. Rivals
that differ in envelope and penalty are fitted side by side, and validation picks each cell's.
Averaging pixels in pairs leaves fewer weights to overfit, but hides any finer detail that a cell
follows. So a stimulus with such detail has rivals at full resolution too.
"""

from itertools import product

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from encoder.likelihood import CellModel
from encoder.recordings import Layout, Recording
from learning.datasets import Split
from learning.weights import WithFixedArrays

#: How many squared filters each has, beside its linear one.
SQUARED = {"ln": 0, "gqm": 2}
_RANK = 2
#: For each side of a pool of pixels, the SDs of the envelopes, in pools.
_WIDTHS = {2: (1.5, 2.5), 1: (2.5, 6.0)}
#: On the maps, in nats over the recording.
_PENALTIES = (3.0, 15.0)
#: The share of its power that a smooth stimulus keeps when pooled. Clouds keep 0.8, and bars 0.5.
_SMOOTH = 0.75
_SAMPLED_TRIALS = 8


def _sides(pool: int, layout: Layout) -> tuple[int, int]:
    return min(pool, layout.frame_shape[0]), pool


def pools_for(recording: Recording) -> tuple[int, ...]:
    """The sides of the pools of pixels that its baselines are to try."""
    numbers = recording.numbers(Split.TRAINING)
    sides, powers = _sides(coarse := max(_WIDTHS), recording.layout), np.zeros(2)
    for number in numbers[:: -(-len(numbers) // _SAMPLED_TRIALS)]:
        contrast = torch.from_numpy(recording.trial(number).contrast)
        contrast = contrast - contrast.mean(0)
        pooled = functional.avg_pool2d(contrast, sides, ceil_mode=True)
        powers += [float(each.square().mean()) for each in (pooled, contrast)]
    return (coarse,) if powers[0] > _SMOOTH * powers[1] else tuple(_WIDTHS)


class Baseline(CellModel, WithFixedArrays):
    envelopes: Tensor
    penalties: Tensor

    def __init__(self, kind: str, layout: Layout, spikes: Tensor, pool: int) -> None:
        """`spikes` are each cell's, in training. The stimulus is averaged over `pool` pixels."""
        super().__init__()
        self._pool = _sides(pool, layout)
        axes = [
            torch.arange(-(-side // step)) + (step - 1) / 2 / step
            for side, step in zip(layout.frame_shape, self._pool, strict=True)
        ]
        centres = torch.from_numpy(layout.places_px) / torch.tensor(self._pool)
        distances = torch.cdist(centres.float(), torch.cartesian_prod(*axes))
        widths, penalties = torch.tensor([*product(_WIDTHS[pool], _PENALTIES)]).T
        self.keep(
            envelopes=torch.exp(-((distances / widths[:, None, None]) ** 2) / 2).clamp(min=1e-6),
            penalties=penalties[:, None] / spikes.clamp(min=1),
        )
        shape = 1 + SQUARED[kind], _RANK, len(widths), layout.cells
        self.maps = nn.Parameter(0.02 * torch.randn(*shape, distances.shape[1]))
        lags = torch.arange(layout.lags) / layout.lags
        bumps = torch.exp(-(((lags - torch.tensor([[0.2], [0.45]])) / 0.12) ** 2) / 2)
        self.courses = nn.Parameter(bumps.T[:, None, :, None, None].expand(-1, *shape).clone())
        self.bias = nn.Parameter(torch.zeros(shape[2:]))

    def drive(self, contrast: Tensor, recording: int) -> Tensor:
        pooled = functional.avg_pool2d(contrast, self._pool, ceil_mode=True).flatten(1)
        frames, courses = len(pooled), functional.normalize(self.courses, dim=0).flatten(1)
        seen = pooled @ (self.maps * self.envelopes).flatten(0, 3).T
        padded = functional.pad(seen, (0, 0, len(courses) - 1, 0)).T.contiguous()
        filtered = functional.conv1d(padded, courses.flip(0).T[:, None], groups=len(padded))
        outputs = filtered.view(*self.maps.shape[:4], frames).sum(1)
        return (outputs[0] + outputs[1:].square().sum(0)).mT + self.bias[:, None]

    def penalty(self, recording: int) -> Tensor:
        return (self.maps.square().sum((0, 1, 4)) * self.penalties).mean()
