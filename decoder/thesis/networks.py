"""The architectures of the thesis's section 1.2. Each maps (pair, 1, row, column) to the like."""

import math

from torch import Tensor, nn
from torch.nn import functional

# The thesis gives no widths, only that they double on the way down and that the low-resolution
# image has 16 to 64 channels.
_ENCODER_WIDTHS = (8, 16, 32)
_IMAGE_WIDTH = 32
_UPSCALER_WIDTH = 16
_SHRINK, _GROW = 8, 4


class _ChannelNorm(nn.LayerNorm):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class _ConvNeXt(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(width, width, 7, padding=3, groups=width),
            _ChannelNorm(width),
            nn.Conv2d(width, 4 * width, 1),
            nn.GELU(),
            nn.Conv2d(4 * width, width, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = x + self.body(x)
        return result


def _contraction(before: int, after: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(before, after, 2, stride=2), _ChannelNorm(after), nn.GELU())


def _expansion(width: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(width, 4 * width, 3, padding=1), nn.PixelShuffle(2), nn.GELU())


class _Convolutional(nn.Module):
    """It draws the picture at half its size."""

    def __init__(self, map_side: int, picture_side: int, *, second_version: bool) -> None:
        super().__init__()
        self._margin, self._side = -map_side % _SHRINK, math.ceil(picture_side / 2)
        embedded, low = math.ceil(map_side / _SHRINK), math.ceil(self._side / _GROW)
        self.encoder = nn.Sequential()
        for before, after in zip((1, *_ENCODER_WIDTHS), _ENCODER_WIDTHS, strict=False):
            self.encoder.extend([_contraction(before, after), _ConvNeXt(after)])
        self.transformation = nn.Sequential(
            nn.Flatten(),
            nn.Linear(_ENCODER_WIDTHS[-1] * embedded**2, _IMAGE_WIDTH * low**2),
            nn.GELU(),
            nn.Unflatten(1, (_IMAGE_WIDTH, low, low)),
        )
        self.upscaler = nn.Sequential(
            nn.Conv2d(_IMAGE_WIDTH, _UPSCALER_WIDTH, 3, padding=1),
            nn.Identity() if second_version else nn.BatchNorm2d(_UPSCALER_WIDTH),
            nn.GELU(),
            _expansion(_UPSCALER_WIDTH),
            _ConvNeXt(_UPSCALER_WIDTH),
            _expansion(_UPSCALER_WIDTH),
            _ConvNeXt(_UPSCALER_WIDTH) if second_version else nn.Identity(),
            nn.Conv2d(_UPSCALER_WIDTH, 1, 3, padding=1),
            nn.Tanh(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        padded = functional.pad(maps, (0, self._margin, 0, self._margin))
        pictures: Tensor = self.upscaler(self.transformation(self.encoder(padded)))
        return pictures[..., : self._side, : self._side]


def build(kind: str, map_side: int, picture_side: int) -> nn.Module:
    if kind in ("cnn-v1", "cnn-v2"):
        return _Convolutional(map_side, picture_side, second_version=kind == "cnn-v2")
    inputs, outputs = map_side**2, picture_side**2
    # The thesis's hidden layer has 24,200 units, which is two per LED.
    layers = (
        [nn.Linear(inputs, 2 * outputs), nn.GELU(), nn.Linear(2 * outputs, outputs)]
        if kind == "mlp"
        else [nn.Linear(inputs, outputs)]
    )
    return nn.Sequential(nn.Flatten(), *layers, nn.Unflatten(1, (1, picture_side, picture_side)))
