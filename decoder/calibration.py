"""Teaching the forward model what patterns evoke."""

import numpy as np
from torch import Tensor
from torch.nn import functional

from decoder.forward import ForwardModel
from decoder.scale import log_scale
from learning.datasets import Pairs
from learning.training import Lesson

_TRAIT_PENALTY = 0.003


class Calibration(Lesson[Pairs]):
    def __init__(self, model: ForwardModel, device: str) -> None:
        super().__init__(model, device)
        self.model = model

    def scores(self, pairs: Pairs, rng: np.random.Generator) -> dict[str, Tensor]:
        prediction = self.model(self.tensor(pairs.patterns))
        poisson = functional.poisson_nll_loss(
            prediction.cell_counts, self.tensor(pairs.cell_counts), log_input=False
        )
        squared = (prediction.log_mean - self.tensor(log_scale(pairs.rates_hz))).square()
        column_noise = functional.gaussian_nll_loss(
            prediction.column_hz.detach(),
            self.model.blur(self.tensor(pairs.rates_hz)),
            prediction.column_variance,
        )
        loss = (
            poisson
            + 10 * squared.mean()
            + 50 * functional.mse_loss(prediction.log_variance, squared.detach())
            + 0.03 * column_noise
            + _TRAIT_PENALTY * self.model.traits.square().sum(0).mean()
        )
        return {"loss": loss, "mse": squared.mean()}
