"""The poster's constrained network, up to the features that cells read."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from encoder.presets import Architecture
from learning.weights import WithFixedArrays

ORIENTATIONS = 6
_ROUGHNESS, _ENDS, _SPRAWL = 0.002, 0.02, 0.01


def _axes(shape: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """The x and y of a kernel's pixels, within (-1, 1)."""
    down, right = ((torch.arange(side) - (side - 1) / 2) / (side / 2) for side in shape)
    y, x = torch.meshgrid(-down, right, indexing="ij")
    return x, y


def _window(shape: tuple[int, int]) -> Tensor:
    """Hamming's, and round."""
    radius = torch.hypot(*_axes(shape))
    return (0.54 + 0.46 * torch.cos(math.pi * radius)) * (radius <= 1)


def _unit(filters: Tensor) -> Tensor:
    return functional.normalize(filters, dim=(1, 2, 3))


def _turns(shape: tuple[int, int], count: int) -> Tensor:
    """Matrices that turn a flat kernel anticlockwise, bilinearly, in even steps of half a turn."""
    x, y = (axis.flatten() * shape[1] / 2 for axis in _axes(shape))
    angles = (torch.arange(count) * math.pi / count)[:, None]
    from_x, from_y = x * angles.cos() + y * angles.sin(), y * angles.cos() - x * angles.sin()
    return (1 - (from_x[..., None] - x).abs()).relu() * (1 - (from_y[..., None] - y).abs()).relu()


def _centres(count: int, lags: int, shape: tuple[int, int]) -> Tensor:
    """Where the first layer starts: spots of either sign, at a spread of delays."""
    order = torch.arange(count)
    delays = lags * (0.17 + 0.1 * (order // 2))
    courses = torch.exp(-(((torch.arange(lags) - delays[:, None]) / (0.12 * lags)) ** 2) / 2)
    spot = torch.exp(-((torch.hypot(*_axes(shape)) / 0.35) ** 2) / 2)
    return ((1 - 2 * (order % 2))[:, None] * courses)[..., None, None] * spot


def _stripes(count: int, inputs: int, shape: tuple[int, int]) -> Tensor:
    """Where the second layer starts: horizontal, so that a barcode's rows have known angles.

    Each input has a phase of its own, so that push-pull has to be learned.
    """
    x, y = _axes(shape)
    across = y if shape[0] > 1 else x
    return torch.cos(1.4 * math.pi * across + 2 * math.pi * torch.rand(count, inputs, 1, 1))


def windows(contrast: Tensor, lags: int) -> Tensor:
    """Each frame with those before it, shaped (frame, lag, row, column). It follows a blank."""
    padded = functional.pad(contrast, (0, 0, 0, 0, lags - 1, 0))
    return padded[torch.arange(len(contrast))[:, None] + torch.arange(lags - 1, -1, -1)]


class Core(WithFixedArrays):
    """Filters have unit norm and no bias. After the first layer, half the units inhibit."""

    window_1: Tensor
    window_2: Tensor
    turns: Tensor
    sprawl: Tensor
    #: Of the features of one orientation: whether each excites or inhibits, and its layer.
    signs: Tensor
    layers: Tensor

    def __init__(self, architecture: Architecture, lags: int, *, bars: bool) -> None:
        super().__init__()
        self.architecture, self.lags = architecture, lags
        self.orientations = 1 if bars else ORIENTATIONS
        counts, shapes = architecture.filters, [(1 if bars else w, w) for w in architecture.widths]
        starts = [
            _centres(counts[0], lags, shapes[0]),
            0.5 * _stripes(counts[1], counts[0], shapes[1]),
            *(0.2 * torch.randn(counts[n], counts[n - 1], *shapes[n]) for n in (2, 3)),
        ]
        self.kernels = nn.ParameterList(start + 0.02 * torch.randn_like(start) for start in starts)
        self.norms = nn.ModuleList(nn.BatchNorm2d(count, momentum=0.03) for count in counts)
        self.keep(
            window_1=_window(shapes[0]),
            window_2=_window(shapes[1]),
            turns=_turns(shapes[1], self.orientations),
            sprawl=torch.hypot(*_axes(shapes[1])) ** 2,
            signs=torch.cat([1.0 - 2 * (torch.arange(n) >= n / 2) for n in counts[1:]]),
            layers=np.repeat([2, 3, 4], counts[1:]),
        )

    @property
    def features(self) -> int:
        return self.orientations * len(self.signs)

    def lgn_filters(self) -> Tensor:
        """Shaped (filter, lag, row, column)."""
        return _unit(self.kernels[0] * self.window_1)

    def oriented_filters(self) -> Tensor:
        """Shaped (filter, LGN filter, row, column), at 0°."""
        return _unit(self.kernels[1] * self.window_2)

    def forward(self, history: Tensor) -> Tensor:
        """From `windows` to layers 2 to 4, shaped (row, column, frame, orientation and feature).

        They come without their signs, which are cheaper to put on the weights that read them.
        """
        frames, level = len(history), self.oriented_filters()
        turned = torch.einsum("opq,fcq->ofcp", self.turns, level.flatten(2))
        signs = self.signs.split(list(self.architecture.filters[1:]))
        values = _same(history, self.lgn_filters(), self.architecture.stride)
        values = _same(self.norms[0](values).relu_(), _unit(turned.reshape(-1, *level.shape[1:])))
        # From here on, each orientation is a picture of its own, under the same kernels.
        apart = values.unflatten(1, (self.orientations, -1)).permute(0, 1, 3, 4, 2).flatten(0, 1)
        values = self.norms[1](apart.permute(0, 3, 1, 2))
        stack = [values.relu_() if self.architecture.rectify_oriented else values]
        for n in (2, 3):
            kernel = _unit(self.kernels[n]) * signs[n - 2][:, None, None]
            stack.append(self.norms[n](_same(stack[-1], kernel)).relu_())
        joined = torch.cat([layer.permute(2, 3, 0, 1) for layer in stack], -1)
        return joined.reshape(*joined.shape[:2], frames, -1)

    def penalty(self) -> Tensor:
        first = self.lgn_filters()
        return (
            _ROUGHNESS * first.diff(2, dim=1).square().sum() / len(first)
            + _ENDS * first[:, -1].square().sum() / len(first)
            + _SPRAWL * (self.oriented_filters().square() * self.sprawl).sum((1, 2, 3)).mean()
        )


def _same(values: Tensor, kernel: Tensor, stride: int = 1) -> Tensor:
    padding = kernel.shape[2] // 2, kernel.shape[3] // 2
    values = values.contiguous(memory_format=torch.channels_last)
    return functional.conv2d(values, kernel, stride=stride, padding=padding)
