"""A differentiable model of what a pattern evokes, fitted on simulated trials."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

from simulation.maps import Grid
from simulation.setups import Setup

#: The fluxes, in photons/s/cm², at which the two measures of a cell's drive are half way up.
_HALF_FLUXES = (8e15, 4e16)
_FLUX_UNIT = 1e16
_PATCH_UM = 120.0
_FIELDS, _TRAITS, _WIDTH, _CHANNELS = 6, 6, 24, 24

# Once it has seen one large block freed, glibc keeps smaller ones for reuse. Otherwise each pass
# of the model maps its activations afresh, which takes a third of its time.
np.empty(30 * 2**20, np.uint8)


class Prediction(NamedTuple):
    cell_counts: Tensor  # expected spikes, (pattern, mapped cell)
    rates_hz: Tensor  # expected map
    log_mean: Tensor  # mean of one trial's map on the log scale
    log_variance: Tensor  # and its variance between trials


class _Optics(torch.autograd.Function):
    """The setup's own sparse optics, as a differentiable step."""

    @staticmethod
    def forward(ctx: Any, patterns: Tensor, matrix: csr_array) -> Tensor:
        ctx.matrix = matrix
        return torch.from_numpy(matrix @ patterns.detach().numpy().T).T.contiguous()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(ctx.matrix.T @ gradients[0].numpy().T).T, None


def _total(values: Tensor, index: Tensor, grid: Grid) -> Tensor:
    """Sum the last axis, which is the cell, into a grid's bins."""
    totals = values.new_zeros(*values.shape[:-1], grid.count**2)
    return totals.scatter_add(-1, index.expand_as(values), values)


class _Pointwise(nn.Module):
    """An MLP applied to each column of (pattern, feature, column)."""

    def __init__(self, *sizes: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(sizes))

    def forward(self, x: Tensor) -> Tensor:
        for depth, layer in enumerate(self.layers):
            assert isinstance(layer, nn.Linear)
            x = functional.silu(x) if depth else x
            x = torch.baddbmm(layer.bias[:, None], layer.weight.expand(len(x), -1, -1), x)
        return x


class ForwardModel(nn.Module):
    """Exact optics give each cell's drive. A small CNN over the pooled drive stands for the
    network. An MLP of a cell's drive, that field and the cell's learned traits gives its spikes.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        cells, self.grid = setup.mapped_cells, setup.spec.grid
        self._hz_per_spike = 1000 / setup.spec.trial_ms
        x_um, y_um = setup.cortex.x_um[cells], setup.cortex.y_um[cells]
        self._optics = setup.optics[cells]
        self._optics.data /= _FLUX_UNIT
        self._patches = Grid(math.ceil(self.grid.side_um / _PATCH_UM), _PATCH_UM)
        self._cell_patch = torch.from_numpy(self._patches.bin_of(x_um, y_um))
        self._cell_bin = torch.from_numpy(setup.cell_bins[cells])
        self._occupied = _total(torch.ones(len(cells)), self._cell_bin, self.grid) > 0
        self._cells_per_patch = len(cells) / self._patches.count**2

        self.traits = nn.Parameter(torch.zeros(_TRAITS, len(cells)))
        self.places = nn.Parameter(torch.zeros(2, *self._patches.shape))
        self.network = nn.Sequential(
            nn.Conv2d(2 * len(_HALF_FLUXES) + 2, _CHANNELS, 5, padding=2),
            nn.SiLU(),
            nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=2, dilation=2),
            nn.SiLU(),
            nn.Conv2d(_CHANNELS, _FIELDS, 3, padding=1),
        )
        self.cell = _Pointwise(len(_HALF_FLUXES) + _FIELDS + _TRAITS, _WIDTH, _WIDTH, 2)
        self.bin = _Pointwise(3, 12, 2)

    def flux(self, patterns: Tensor) -> Tensor:
        flux: Tensor = _Optics.apply(patterns.flatten(1), self._optics)  # type: ignore[no-untyped-call]
        return flux

    def forward(self, flux: Tensor) -> Prediction:
        count = len(flux)
        drive = (
            torch.stack([flux / (flux + half / _FLUX_UNIT) for half in _HALF_FLUXES], 1) * 6 - 1.5
        )
        pooled = _total(drive, self._cell_patch, self._patches) / self._cells_per_patch
        pooled = pooled.unflatten(-1, self._patches.shape)
        overall = pooled.mean((2, 3), keepdim=True).expand_as(pooled)
        field = self.network(torch.cat([pooled, overall, self.places.expand(count, -1, -1, -1)], 1))
        field = field.flatten(2).gather(2, self._cell_patch.expand(count, _FIELDS, -1))
        activation, regularity = self.cell(
            torch.cat([drive, field, self.traits.expand(count, -1, -1)], 1)
        ).unbind(1)
        cell_counts = functional.softplus(activation)

        # Driven cells fire more regularly than Poisson, so the log scale's moments are learned.
        counts, spread = _total(
            torch.stack([cell_counts, cell_counts * regularity]), self._cell_bin, self.grid
        )
        moments = self.bin(
            torch.stack([torch.log1p(counts), torch.exp(-counts), spread / (counts + 1)], 1)
        )
        mean, variance = (moments * self._occupied).unflatten(-1, self.grid.shape).unbind(1)
        rates_hz = counts.unflatten(-1, self.grid.shape) * self._hz_per_spike
        return Prediction(cell_counts, rates_hz, 0.3 * mean, 0.03 * variance)
