"""The classical models of one cell at a time: linear-nonlinear (LN) and quadratic (GQM).

Each filter is a sum of two products of a map and a time course, under a Gaussian envelope. Rivals
that differ in envelope and penalty are fitted side by side, and validation picks each cell's.
"""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from encoder.likelihood import CellModel
from encoder.recordings import Layout
from learning.weights import Constants

#: How many squared filters each has, beside its linear one.
SQUARED = {"ln": 0, "gqm": 2}
_RANK = 2
#: The envelope's SD in pooled pixels, and the penalty on the maps, in nats over the recording.
_RIVALS = tuple(product((1.5, 2.5), (3.0, 15.0)))


class Baseline(CellModel, Constants):
    envelopes: Tensor
    penalties: Tensor

    def __init__(self, kind: str, layout: Layout, spikes: Tensor, pool: int) -> None:
        """`spikes` are each cell's, in training. The stimulus is averaged over `pool` pixels."""
        super().__init__()
        self._pool = min(pool, layout.frame_shape[0]), pool
        axes = [
            torch.arange(-(-side // step)) + (step - 1) / 2 / step
            for side, step in zip(layout.frame_shape, self._pool, strict=True)
        ]
        centres = torch.from_numpy(layout.places_px) / torch.tensor(self._pool)
        distances = torch.cdist(centres.float(), torch.cartesian_prod(*axes))
        widths, penalties = torch.tensor(_RIVALS).T
        self.keep(
            envelopes=torch.exp(-((distances / widths[:, None, None]) ** 2) / 2).clamp(min=1e-6),
            penalties=penalties[:, None] / spikes.clamp(min=1),
        )
        shape = 1 + SQUARED[kind], _RANK, len(_RIVALS), layout.cells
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
