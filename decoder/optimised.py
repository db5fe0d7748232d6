"""The pattern whose expected activity is nearest the target, found by gradient descent."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from decoder.base import Decoder
from decoder.forward import ForwardModel
from decoder.scale import log_scale
from simulation.maps import COLUMN_SIGMA_UM, sampling_matrix
from simulation.setups import Setup

_BATCH = 16
_START = 0.25
_STEP_SIZE = 0.2
_MOMENTUM, _MEMORY = 0.7, 0.9
#: What 1 Hz² of column-scale error, and a mean drive of 1, cost on the scale of the thesis's MSE.
_COLUMN_WEIGHT = 2e-4
_LIGHT_WEIGHT = 4e-3


class Optimised(Decoder):
    kind = "optimised"

    def __init__(self, setup: Setup, model: ForwardModel, steps: int = 40) -> None:
        super().__init__(setup)
        self.model = model.requires_grad_(False)
        self.steps = steps
        self._blur = torch.from_numpy(
            sampling_matrix(setup.spec.grid, setup.spec.grid, COLUMN_SIGMA_UM)
        )

    def _cost(self, patterns: Tensor, targets_hz: Tensor, log_targets: Tensor) -> Tensor:
        """The MSE that a noisy trial is expected to score, with a little for columns and light."""
        prediction = self.model(self.model.flux(patterns))
        fine = (prediction.log_mean - log_targets).square() + prediction.log_variance
        coarse = (self._blur @ (prediction.rates_hz - targets_hz) @ self._blur.T).square()
        cost: Tensor = (fine + _COLUMN_WEIGHT * coarse).mean(
            (1, 2)
        ) + _LIGHT_WEIGHT * patterns.mean((1, 2))
        return cost.sum()

    def _descend(self, targets_hz: np.ndarray) -> np.ndarray:
        """Projected Adam. It is written out because importing `torch.optim` takes over a second."""
        targets = torch.from_numpy(targets_hz), torch.from_numpy(log_scale(targets_hz))
        patterns = torch.full((len(targets_hz), *self.setup.spec.leds.shape), _START)
        mean, square = torch.zeros_like(patterns), torch.zeros_like(patterns)
        for step in range(1, self.steps + 1):
            (gradient,) = torch.autograd.grad(
                self._cost(patterns.requires_grad_(), *targets), patterns
            )
            mean.lerp_(gradient, (1 - _MOMENTUM) / (1 - _MOMENTUM**step))
            square.lerp_(gradient.square(), (1 - _MEMORY) / (1 - _MEMORY**step))
            size = _STEP_SIZE * (1 - (step - 1) / self.steps)
            patterns = (patterns.detach() - size * mean / (square.sqrt() + 1e-12)).clamp(0, 1)
        return patterns.numpy()

    def _decode(self, targets_hz: np.ndarray) -> np.ndarray:
        starts = range(0, len(targets_hz), _BATCH)
        return np.concatenate([self._descend(targets_hz[i : i + _BATCH]) for i in starts])

    def contents(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {"steps": self.steps}, {
            name: value.numpy() for name, value in self.model.state_dict().items()
        }

    @classmethod
    def restore(
        cls, setup: Setup, settings: dict[str, Any], weights: dict[str, np.ndarray]
    ) -> Self:
        model = ForwardModel(setup)
        model.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
        return cls(setup, model, **settings)
