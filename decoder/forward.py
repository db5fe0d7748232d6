"""A differentiable model of what a pattern evokes, fitted on simulated trials."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from learning.allocation import reuse_freed_memory
from learning.weights import WithFixedArrays, tensors_of
from simulation.maps import COLUMN_SIGMA_UM, Grid, sampling_matrix
from simulation.parallel import in_threads
from simulation.prosthesis.opsins import CHRIMSON_R
from simulation.prosthesis.optics import Optics
from simulation.setups import Setup

#: The fluxes, in photons/s/cm², at which the measures of a drive on ChrimsonR are half way up.
_HALF_FLUXES = (8e15, 4e16)
#: Interneurons rest near their threshold, so far dimmer light tells on them.
_INTERNEURON_HALF_FLUXES = (1e15, *_HALF_FLUXES)
_FLUX_UNIT = 1e16
_FEWEST_PER_THREAD = 4
_PATCH_UM = 120.0
_FIELDS, _TRAITS, _WIDTH, _CHANNELS = 6, 6, 24, 24


class Prediction(NamedTuple):
    cell_counts: Tensor  # expected spikes, (pattern, mapped cell)
    rates_hz: Tensor  # expected map
    log_mean: Tensor  # mean of one trial's map on the log scale
    log_variance: Tensor  # and its variance between trials
    column_hz: Tensor  # expected map at column scale
    column_variance: Tensor  # and its variance between trials, in Hz²


def _on_processor(carry: Callable[[np.ndarray], np.ndarray], batch: Tensor) -> Tensor:
    threads = max(min(torch.get_num_threads(), len(batch) // _FEWEST_PER_THREAD), 1)
    parts = in_threads(carry, np.array_split(batch.numpy(force=True), threads), threads)
    return torch.from_numpy(np.concatenate(list(parts))).to(batch.device)


class _Optics(torch.autograd.Function):
    """The setup's own optics."""

    @staticmethod
    def forward(ctx: Any, patterns: Tensor, optics: Optics) -> Tensor:
        ctx.optics = optics
        return _on_processor(optics.flux, patterns)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _on_processor(ctx.optics.transposed, gradients[0]), None


class _Drive(WithFixedArrays):
    """Measures of what the light does to some cells: 0 in the dark, and 6 at saturation."""

    _strengths: Tensor

    def __init__(self, setup: Setup, cells: np.ndarray, half_fluxes: tuple[float, ...]) -> None:
        super().__init__()
        self._optics = setup.prosthesis.optics[0].of_cells(cells)
        dullness = setup.prosthesis.opsins[0].ample_flux / CHRIMSON_R.ample_flux
        self._half_fluxes = [dullness * half / _FLUX_UNIT for half in half_fluxes]
        self.keep(_strengths=6 * setup.prosthesis.strengths[cells])

    def flux(self, patterns: Tensor) -> Tensor:
        flux: Tensor = _Optics.apply(patterns, self._optics)
        return flux / _FLUX_UNIT

    def forward(self, patterns: Tensor) -> Tensor:
        """Shaped (pattern, measure, cell)."""
        flux = self.flux(patterns)
        shares = torch.stack([flux / (flux + half) for half in self._half_fluxes], 1)
        return shares * self._strengths


def _total(values: Tensor, index: Tensor, grid: Grid) -> Tensor:
    """Sum the last axis, which is the cell, into a grid's bins."""
    totals = values.new_zeros(*values.shape[:-1], grid.count**2)
    return totals.scatter_add(-1, index.expand_as(values), values)


class _Inhibition(WithFixedArrays):
    """What light on the interneurons adds to the first layer of the network.

    It starts at nothing, so a model that was fitted without it predicts as it did.
    """

    _cell_patch: Tensor

    def __init__(self, setup: Setup, patches: Grid) -> None:
        super().__init__()
        cells, self._patches = setup.lit_interneurons, patches
        self.drive, edge_um = _Drive(setup, cells, _INTERNEURON_HALF_FLUXES), patches.axis_um[-1]
        # A cell beyond the map still inhibits its edge, by as much as its gain learns.
        x_um, y_um = (
            um[cells].clip(-edge_um, edge_um) for um in (setup.cortex.x_um, setup.cortex.y_um)
        )
        cell_patch = patches.bin_of(x_um, y_um)
        self.keep(_cell_patch=cell_patch)
        self._cells_per_patch = len(cells) / len(np.unique(cell_patch))
        self.log_gains = nn.Parameter(torch.zeros(len(cells)))
        self.kernel = nn.Parameter(torch.zeros(_CHANNELS, 2 * len(_INTERNEURON_HALF_FLUXES), 5, 5))

    def forward(self, patterns: Tensor) -> Tensor:
        drive = self.drive(patterns) * self.log_gains.exp()
        pooled = _total(drive, self._cell_patch, self._patches)
        pooled = pooled.unflatten(-1, self._patches.shape) / self._cells_per_patch
        overall = pooled.mean((2, 3), keepdim=True).expand_as(pooled)
        return functional.conv2d(torch.cat([pooled, overall], 1), self.kernel, padding=2)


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


class _ColumnNoise(nn.Module):
    """How much a trial strays at column scale. Local bursts make that grow with the rate.

    It starts as the power law that the shipped setups follow, and learns what departs from it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.departure = _Pointwise(_FIELDS + 2 * len(_HALF_FLUXES) + 2, 16, 1)
        for parameter in self.departure.layers[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, column_hz: Tensor, features: Tensor) -> Tensor:
        """The log of the variance, for each patch."""
        level = column_hz.log1p() - 2
        overall = level.mean((2, 3), keepdim=True).expand_as(level)
        departure = self.departure(torch.cat([level, overall, features], 1).flatten(2))
        log_variance: Tensor = 2.5 + 2 * level + departure.view_as(level)
        return log_variance


class ForwardModel(WithFixedArrays):
    """Exact optics give each cell's drive. A small CNN over the pooled drive stands for the
    network. An MLP of a cell's drive, that field and the cell's learned traits gives its spikes.
    Light on the interneurons, if they have the opsin, acts through the CNN.
    """

    _cell_patch: Tensor
    _cell_bin: Tensor
    _blur: Tensor
    _to_patches: Tensor
    _from_patches: Tensor
    _occupied: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        reuse_freed_memory()
        cells, self.grid = setup.mapped_cells, setup.spec.grid
        self.hz_per_spike = 1000 / setup.spec.trial_ms
        x_um, y_um = setup.cortex.x_um[cells], setup.cortex.y_um[cells]
        self.drive = _Drive(setup, cells, _HALF_FLUXES)
        self._patches = Grid(math.ceil(self.grid.side_um / _PATCH_UM), _PATCH_UM)
        self.keep(
            _cell_patch=self._patches.bin_of(x_um, y_um),
            _cell_bin=setup.cell_bins[cells],
            _blur=sampling_matrix(self.grid, self.grid, COLUMN_SIGMA_UM),
            _to_patches=sampling_matrix(self.grid, self._patches, COLUMN_SIGMA_UM),
            _from_patches=sampling_matrix(self._patches, self.grid, 0),
            _occupied=setup.occupied_bins,
        )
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
        self.column_noise = _ColumnNoise()
        self.inhibition = _Inhibition(setup, self._patches) if len(setup.lit_interneurons) else None

    @classmethod
    def restore(cls, setup: Setup, weights: dict[str, np.ndarray]) -> Self:
        model = cls(setup)
        model.load_state_dict(tensors_of(weights))
        return model

    def blur(self, maps: Tensor) -> Tensor:
        """To column scale."""
        return self._blur @ maps @ self._blur.T

    def forward(self, patterns: Tensor) -> Prediction:
        count, drive = len(patterns), self.drive(patterns) - 1.5
        pooled = _total(drive, self._cell_patch, self._patches) / self._cells_per_patch
        pooled = pooled.unflatten(-1, self._patches.shape)
        overall = pooled.mean((2, 3), keepdim=True).expand_as(pooled)
        first, *others = self.network
        fields = first(torch.cat([pooled, overall, self.places.expand(count, -1, -1, -1)], 1))
        if self.inhibition:
            fields = fields + self.inhibition(patterns)
        for layer in others:
            fields = layer(fields)
        field = fields.flatten(2).gather(2, self._cell_patch.expand(count, _FIELDS, -1))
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
        mean, variance = (moments.unflatten(-1, self.grid.shape) * self._occupied).unbind(1)
        rates_hz = counts.unflatten(-1, self.grid.shape) * self.hz_per_spike

        patch_hz = self._to_patches @ rates_hz[:, None] @ self._to_patches.T
        log_noise = self.column_noise(patch_hz, torch.cat([fields, pooled, overall], 1))
        noise = (self._from_patches @ log_noise[:, 0] @ self._from_patches.T).exp()
        return Prediction(
            cell_counts, rates_hz, 0.3 * mean, 0.03 * variance, self.blur(rates_hz), noise
        )
