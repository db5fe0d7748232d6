"""Teaching a thesis network to reconstruct stimuli."""

import numpy as np
import torch
from pytorch_msssim import ssim
from torch import Tensor
from torch.nn import functional

from decoder.presets import ThesisSettings
from decoder.scale import SSIM_WINDOW
from decoder.thesis import networks
from decoder.thesis.decoders import Preprocessing
from learning.datasets import Pairs
from learning.training import Lesson
from learning.weights import seeded


def weight_count(kind: str, map_side: int, picture_side: int) -> int:
    with torch.device("meta"):
        return sum(p.numel() for p in networks.build(kind, map_side, picture_side).parameters())


class Reconstruction(Lesson[Pairs]):
    anneals = False

    def __init__(
        self, kind: str, preprocessing: Preprocessing, settings: ThesisSettings, device: str
    ) -> None:
        sides = preprocessing.map_side, preprocessing.picture_side
        super().__init__(seeded(lambda: networks.build(kind, *sides), settings.seed), device)
        self.preprocessing, self._settings = preprocessing, settings

    def scores(self, pairs: Pairs, rng: np.random.Generator) -> dict[str, Tensor]:
        """On centred pictures, which for the CNNs are averaged over 2 x 2 pixels."""
        drawn = self.network(self.preprocessing.maps(self.tensor(pairs.rates_hz)))
        side = drawn.shape[-1]
        pictures = self.tensor(pairs.patterns)[:, None] - self.preprocessing.picture_mean
        pictures = functional.adaptive_avg_pool2d(pictures, side)
        mse = functional.mse_loss(drawn, pictures)
        window = min(SSIM_WINDOW, side - 1 + side % 2)
        unlike = 1 - ssim(drawn, pictures, data_range=1, win_size=window)
        loss = self._settings.mse_weight * mse + self._settings.ssim_weight * unlike
        return {"loss": loss, "mse": mse, "one_minus_ssim": unlike}
