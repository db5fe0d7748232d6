"""Each cell reads the core at one place, with weights that cannot be negative."""

import numpy as np
import torch
from torch import Tensor, nn

from encoder.core import Core
from learning.weights import WithFixedArrays

_CROWDING, _FIRST_ROOT = 0.02, 0.05


def bilinear(places: Tensor, shape: torch.Size) -> tuple[Tensor, Tensor]:
    """The four points of a grid around each (row, column), as flat indices, and their shares."""
    last = torch.tensor(shape[:2], device=places.device) - 1
    places = torch.minimum(places.relu(), last)
    corners = torch.tensor([[0, 0], [0, 1], [1, 0], [1, 1]], device=places.device)
    below, share = places.detach().floor().long()[:, None], places.frac()[:, None]
    rows, columns = torch.minimum(below + corners, last).unbind(-1)
    return rows * shape[1] + columns, torch.where(corners == 1, share, 1 - share).prod(-1)


def read(features: Tensor, places: Tensor, weights: Tensor) -> Tensor:
    """Each cell's weighted sum of the core's features at its place, shaped (frame, cell).

    The cells between the same four points are read in one product of matrices.
    """
    points, shares = bilinear(places, features.shape)
    _, square, sizes = points[:, 0].unique(return_inverse=True, return_counts=True)
    order, starts, seats = square.argsort(), sizes.cumsum(0) - sizes, int(sizes.max())
    seat = square * seats + order.argsort() - starts[square]
    seated = weights.new_zeros(len(sizes) * seats, weights.shape[1]).index_copy(0, seat, weights)
    around = features.flatten(0, 1).index_select(0, points[order[starts]].flatten())
    sums = seated.view(len(sizes), seats, -1) @ around.view(len(sizes), -1, weights.shape[1]).mT
    return torch.sum(sums.flatten(0, 1)[seat].unflatten(1, (4, -1)) * shares[..., None], 1).T


class Readout(WithFixedArrays):
    signs: Tensor
    first_places_px: Tensor

    def __init__(self, core: Core, places_px: np.ndarray) -> None:
        super().__init__()
        self.stride = core.architecture.stride
        self.keep(signs=core.signs.repeat(core.orientations))
        self.register_buffer("first_places_px", torch.tensor(places_px, dtype=torch.float32))
        self.moves_px = nn.Parameter(torch.zeros(len(places_px), 2))
        self.roots = nn.Parameter(torch.full((len(places_px), core.features), _FIRST_ROOT))
        self.bias = nn.Parameter(torch.zeros(len(places_px)))

    @property
    def places_px(self) -> Tensor:
        return self.first_places_px + self.moves_px

    @property
    def weights(self) -> Tensor:
        """Shaped (cell, orientation and feature), and negative for the features that inhibit."""
        return self.roots.square() * self.signs

    def forward(self, features: Tensor, cells: slice = slice(None)) -> Tensor:
        """The drive, shaped (frame, cell)."""
        return (
            read(features, self.places_px[cells] / self.stride, self.weights[cells])
            + self.bias[cells]
        )

    @torch.no_grad()
    def move(self, places_px: Tensor, beyond_px: float) -> None:
        """The cells that are far from these places start afresh there."""
        astray = (places_px - self.places_px).norm(dim=1) > beyond_px
        self.first_places_px[astray] = places_px[astray]
        self.moves_px[astray], self.roots[astray], self.bias[astray] = 0, _FIRST_ROOT, 0

    def penalty(self) -> Tensor:
        """It is least when a cell's weight lies in few features."""
        squares = self.roots**4
        return _CROWDING * (squares.sum(1) ** 2 - (squares**2).sum(1)).mean()
