"""How alike two pictures are, in their pixels and in their edges, and how alike two maps."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from encoder.sessions import PIXEL_DEG
from simulation.maps import Grid

_CYCLES_PER_DEG, _SIGMA_DEG, _ORIENTATIONS = 1.2, 0.25, 4


@cache
def _gabors() -> Tensor:
    reach = math.ceil(2 * _SIGMA_DEG / PIXEL_DEG)
    y, x = torch.meshgrid(*2 * [PIXEL_DEG * torch.arange(-reach, reach + 1)], indexing="ij")
    angles = (torch.arange(_ORIENTATIONS) * math.pi / _ORIENTATIONS)[:, None, None]
    phases = 2 * math.pi * _CYCLES_PER_DEG * (y * angles.cos() + x * angles.sin())
    window = torch.exp(-(x**2 + y**2) / (2 * _SIGMA_DEG**2))
    waves = torch.cat([phases.cos(), phases.sin()])
    waves -= (waves * window).sum((1, 2), keepdim=True) / window.sum()
    return (4 * waves * window / window.sum())[:, None]


def edges(pictures: Tensor) -> Tensor:
    """Gabor amplitudes, shaped (picture, orientation, row, column). A negative has the same."""
    gabors = _gabors().to(pictures.device)
    padded = functional.pad(pictures[:, None], 4 * [gabors.shape[-1] // 2], mode="replicate")
    even, odd = functional.conv2d(padded, gabors, stride=2).chunk(2, 1)
    return (even**2 + odd**2 + 1e-6).sqrt()


def _standard(values: Tensor) -> Tensor:
    flat = values.flatten(1)
    return functional.normalize(flat - flat.mean(1, keepdim=True), dim=1)


def correlations(percepts: np.ndarray, pictures: np.ndarray) -> dict[str, np.ndarray]:
    """Pearson's, each shaped (percept, picture)."""
    ours, theirs = (torch.tensor(each, dtype=torch.float32) for each in (percepts, pictures))
    return {
        "pixels": (_standard(ours) @ _standard(theirs).T).numpy(),
        "edges": (_standard(edges(ours)) @ _standard(edges(theirs)).T).numpy(),
    }


def column_correlations(grid: Grid, first_hz: np.ndarray, second_hz: np.ndarray) -> np.ndarray:
    """Pearson's at column scale, between the maps of two stacks in turn."""
    ours, theirs = (_standard(torch.tensor(grid.blur(each))) for each in (first_hz, second_hz))
    return (ours * theirs).sum(1).numpy()
