"""What `optimised` and `instant` both minimise: the error that a noisy trial is expected to have.

The map of a single trial says which cells should fire, and is matched bin by bin. An average or a
drawing gives only rates. Matching those bin by bin on the log scale would overshoot, since a silent
bin costs far more than an extra spike, so they are matched at column scale. A model's
prediction gives each cell's rate without noise, so its bins count as well.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from decoder.forward import ForwardModel, Prediction
from decoder.scale import LOG_FULL_SCALE, SSIM_WINDOW
from decoder.target_kinds import TargetKind
from learning.weights import WithFixedArrays

# Costs are on the scale of the thesis's MSE.
_SSIM_COST = 0.03
_GRAINY_COLUMN_COST, _SMOOTH_COLUMN_COST = 3e-5, 1e-3  # of 1 Hz²
_SMOOTH_BIN_COST, _EXACT_BIN_COST = 2e-5, 1.5e-3  # of 1 Hz²
_LIGHT_COST = 2e-3  # of a mean drive of 1
# SSIM as the scores have it.
_WINDOW_SIGMA, _C1, _C2 = 1.5, 0.01**2, 0.03**2


class Goal(NamedTuple):
    """A stack of targets, with what the objective needs of them."""

    rates_hz: Tensor
    log: Tensor
    #: 1 for a single trial, and 0 for a map of rates, shaped (target, 1, 1).
    grain: Tensor
    #: 1 where a bin matters, and 0 elsewhere.
    region: Tensor
    #: Whether it is a prediction, shaped (target, 1, 1).
    is_exact: Tensor

    @classmethod
    def of(
        cls, rates_hz: Tensor, kinds: Sequence[TargetKind], region: np.ndarray | None = None
    ) -> Goal:
        inside = torch.ones_like(rates_hz[0]) if region is None else rates_hz.new_tensor(region)
        rates_hz = rates_hz * inside
        grain, is_exact = (
            rates_hz.new_tensor([kind == wanted for kind in kinds]).view(-1, 1, 1)
            for wanted in ("trial", "prediction")
        )
        return cls(rates_hz, rates_hz.log1p() / LOG_FULL_SCALE, grain, inside, is_exact.bool())


class Errors(NamedTuple):
    """The expected map, and the expected errors of one trial, place by place."""

    rates_hz: Tensor
    fine: Tensor  # squared, on the log scale
    unlike: Tensor  # 1 - SSIM
    column: Tensor  # squared, in Hz²


def _window_matrix(side: int) -> np.ndarray:
    offsets = np.arange(side) - np.arange(side - SSIM_WINDOW + 1)[:, None] - SSIM_WINDOW // 2
    weights = np.exp(-(offsets**2) / (2 * _WINDOW_SIGMA**2)) * (np.abs(offsets) <= SSIM_WINDOW // 2)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)


class Objective(WithFixedArrays):
    _window: Tensor

    def __init__(self, model: ForwardModel) -> None:
        super().__init__()
        self.model = model.requires_grad_(False)
        self.keep(_window=_window_matrix(model.grid.count))

    def _unlikeness(self, prediction: Prediction, goal: Goal) -> Tensor:
        """1 - SSIM of each window, with a trial's moments replaced by their expected values."""
        wanted, got = goal.log, prediction.log_mean * goal.region
        squares = wanted.square() + got.square() + prediction.log_variance * goal.region
        moments = torch.stack([wanted, got, wanted * got, squares])
        a, b, product, square = self._window @ moments @ self._window.T
        both, powers = a * b, a.square() + b.square()
        contrast = (2 * (product - both) + _C2) / ((square - powers).clamp(min=0) + _C2)
        unlike: Tensor = 1 - (2 * both + _C1) / (powers + _C1) * contrast
        return unlike

    def errors(self, patterns: Tensor, goal: Goal) -> Errors:
        prediction = self.model(patterns)
        miss_hz = (prediction.rates_hz - goal.rates_hz) * goal.region
        return Errors(
            prediction.rates_hz,
            (prediction.log_mean - goal.log).square() + prediction.log_variance,
            self._unlikeness(prediction, goal),
            self.model.blur(miss_hz).square() + prediction.column_variance,
        )

    def forward(self, patterns: Tensor, goal: Goal) -> Tensor:
        """The cost of each pattern."""
        rates_hz, fine, unlike, column = self.errors(patterns, goal)
        grainy = fine + _GRAINY_COLUMN_COST * column
        bin_cost = torch.where(goal.is_exact, _EXACT_BIN_COST, _SMOOTH_BIN_COST)
        smooth = bin_cost * (rates_hz - goal.rates_hz) ** 2 + _SMOOTH_COLUMN_COST * column
        return (
            (torch.lerp(smooth, grainy, goal.grain) * goal.region).mean((1, 2))
            + _SSIM_COST * (goal.grain * unlike).mean((1, 2))
            + _LIGHT_COST * patterns.mean((1, 2))
        )
