"""The network of `instant`: from targets to patterns in one pass."""

import math
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from decoder.objective import Goal
from learning.weights import WithFixedArrays, tensors_of
from simulation.setups import Setup

_TRAITS, _FINE, _MIDDLE, _COARSE, _CONTEXT, _HEAD = 5, 16, 32, 32, 8, 24
_SHRINK = 4, 2
_SCALE_HZ = 20.0


def _anatomy(setup: Setup, cells: np.ndarray) -> np.ndarray:
    """For each LED: the cells under it, their mean depth, and the most light it gives a cell."""
    cortex, leds = setup.cortex, setup.spec.leds
    led = leds.bin_of(*setup.lit_positions_um[:2, cells]) + 1
    strengths = setup.prosthesis.strengths[cells].astype(float)
    count, depth_um = (
        np.bincount(led, weights, leds.count**2 + 1)[1:]
        for weights in (strengths, strengths * np.nan_to_num(cortex.depth_um[cells]))
    )
    brightest = setup.prosthesis.optics[0].of_cells(cells).brightest().ravel().astype(float)
    planes = np.stack([count, depth_um / np.maximum(count, 1e-3), np.sqrt(brightest)])
    planes = (planes - planes.mean(1, keepdims=True)) / (planes.std(1, keepdims=True) + 1e-9)
    return np.asarray(planes.reshape(-1, *leds.shape), np.float32)


def _block(before: int, after: int, shrink: int = 1) -> nn.Module:
    first = nn.Conv2d(before, after, shrink, shrink) if shrink > 1 else nn.Conv2d(before, after, 1)
    return nn.Sequential(first, nn.SiLU(), nn.Conv2d(after, after, 3, padding=1), nn.SiLU())


def _stretch(x: Tensor, like: Tensor) -> Tensor:
    stretched: Tensor = functional.interpolate(x, like.shape[-2:], mode="bilinear")
    return stretched


class _Interneurons(WithFixedArrays):
    """What the interneurons under each LED add to its traits. It starts at nothing."""

    _anatomy: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.keep(_anatomy=_anatomy(setup, setup.lit_interneurons))
        self.weight = nn.Parameter(torch.zeros(_TRAITS, len(self._anatomy)))

    def forward(self) -> Tensor:
        return torch.einsum("tp,prc->trc", self.weight, self._anatomy)


class UNet(WithFixedArrays):
    """Three levels on the LEDs' grid. The finest sees the cells under each LED, and its learned
    traits. The coarser two, and a global mean, see the activity around it.
    """

    _anatomy: Tensor
    _rows: Tensor
    _columns: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        spec = setup.spec
        rows, columns = spec.onto_leds()
        self.keep(_anatomy=_anatomy(setup, setup.mapped_cells), _rows=rows, _columns=columns)
        #: It starts from a grey picture's light.
        self._offset = math.log(spec.white_drive / (2 - spec.white_drive))
        self.traits = nn.Parameter(torch.zeros(_TRAITS, *spec.leds.shape))
        inputs = 4 + len(self._anatomy) + _TRAITS
        self.fine = nn.Sequential(nn.Conv2d(inputs, _FINE, 3, padding=1), nn.SiLU())
        self.middle = _block(_FINE, _MIDDLE, _SHRINK[0])
        self.coarse = _block(_MIDDLE, _COARSE, _SHRINK[1])
        self.context = nn.Sequential(
            _block(_MIDDLE + 2 * _COARSE, _MIDDLE), nn.Conv2d(_MIDDLE, _CONTEXT, 1)
        )
        self.head = nn.Sequential(
            nn.Conv2d(inputs + _FINE + _CONTEXT, _HEAD, 1),
            nn.SiLU(),
            nn.Conv2d(_HEAD, _HEAD, 1),
            nn.SiLU(),
            nn.Conv2d(_HEAD, 1, 1),
        )
        self.interneurons = _Interneurons(setup) if len(setup.lit_interneurons) else None

    @classmethod
    def restore(cls, setup: Setup, weights: dict[str, np.ndarray]) -> Self:
        network = cls(setup)
        network.load_state_dict(tensors_of(weights))
        return network

    def logits(self, goal: Goal) -> Tensor:
        saturating = goal.rates_hz / (goal.rates_hz + _SCALE_HZ)
        wanted = torch.stack([4 * goal.log - 1, 4 * saturating - 1], 1)
        wanted = self._rows @ wanted @ self._columns.T
        grain = (2 * goal.grain[:, None] - 1).expand_as(wanted[:, :1])
        traits = self.traits + self.interneurons() if self.interneurons else self.traits
        known = torch.cat([self._anatomy, traits]).expand(len(wanted), -1, -1, -1)
        inputs = torch.cat([wanted, grain, grain * wanted[:, :1], known], 1)
        inputs = inputs.contiguous(memory_format=torch.channels_last)

        fine = self.fine(inputs)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        overall = coarse.mean((2, 3), keepdim=True).expand(-1, -1, *middle.shape[-2:])
        context = self.context(torch.cat([middle, _stretch(coarse, middle), overall], 1))
        logits: Tensor = self.head(torch.cat([inputs, fine, _stretch(context, fine)], 1))
        return logits[:, 0] + self._offset

    def forward(self, goal: Goal) -> Tensor:
        return self.logits(goal).sigmoid()
