"""The pattern whose expected activity is nearest the target, found by gradient descent."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from decoder.base import Decoder
from decoder.forward import ForwardModel
from decoder.instant import Instant
from decoder.limits import Limits
from decoder.objective import Goal, Objective
from decoder.target_kinds import TargetKind
from learning.files import Contents
from learning.weights import arrays_of
from simulation.errors import InputError
from simulation.setups import Setup

COLD_STEPS, WARM_STEPS, _MOST_STEPS = 40, 15, 1000
_COLD_START = 0.25
_STEP_SIZE = 0.2
_MOMENTUM, _MEMORY = 0.7, 0.9
_BISECTIONS = 16
_WARM_START = "warm_start."  # the prefix of its weights


def _project(wanted: Tensor, reach: Tensor, limits: Limits, setup: Setup) -> Tensor:
    """The nearest patterns within the limits, where moving an LED costs 1 / `reach`.

    That is the measure in which Adam steps. In any other, it would settle on a worse pattern.
    Heat spreads so far that every LED's light is given the same price.
    """

    def is_over(patterns: Tensor) -> Tensor:
        return torch.from_numpy(limits.excess(patterns.numpy(), setup) > 1).view(-1, 1, 1)

    if not (over := is_over(clipped := wanted.clamp(0, 1))).any():
        return clipped
    low = wanted.new_full((len(wanted), 1, 1), -30.0)
    high = torch.zeros_like(low)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        still = is_over((wanted - middle.exp() * reach).clamp(0, 1))
        low, high = middle.where(still, low), high.where(still, middle)
    return (wanted - high.exp() * reach).clamp(0, 1).where(over, clipped)


class Optimised(Decoder):
    kind = "optimised"

    def __init__(
        self,
        setup: Setup,
        model: ForwardModel,
        warm_start: Instant | None = None,
        steps: int | None = None,
    ) -> None:
        super().__init__(setup)
        self.model, self.warm_start = model.cpu(), warm_start
        self.steps = steps or (WARM_STEPS if warm_start else COLD_STEPS)
        if not 0 < self.steps <= _MOST_STEPS:
            raise InputError(f"The optimiser takes from 1 to {_MOST_STEPS} steps.")
        self._objective = Objective(model)

    def _start(self, goal: Goal, limits: Limits) -> np.ndarray:
        spec = self.setup.spec
        if self.warm_start:
            return limits.enforce(self.warm_start.network(goal).numpy(), self.setup)
        dim = np.full((len(goal.log), *spec.leds.shape), _COLD_START * spec.white_drive)
        return limits.enforce(dim, self.setup)

    def _decode(
        self, targets_hz: np.ndarray, kinds: Sequence[TargetKind], limits: Limits
    ) -> np.ndarray:
        """Projected Adam.

        It is written out because the projection needs each LED's step size, which PyTorch's keeps
        to itself, and because the first use of that one imports a compiler for two seconds.
        """
        goal = Goal.of(torch.from_numpy(targets_hz), kinds, limits.region)
        usable = torch.from_numpy(limits.usable_leds(self.setup.spec))
        patterns = torch.from_numpy(self._start(goal, limits))
        mean, square = torch.zeros_like(patterns), torch.zeros_like(patterns)
        for step in range(1, self.steps + 1):
            cost = self._objective(patterns.requires_grad_(), goal).sum()
            (gradient,) = torch.autograd.grad(cost, patterns)
            mean.lerp_(gradient, (1 - _MOMENTUM) / (1 - _MOMENTUM**step))
            square.lerp_(gradient.square(), (1 - _MEMORY) / (1 - _MEMORY**step))
            reach = usable * _STEP_SIZE * (1 - (step - 1) / self.steps) / (square.sqrt() + 1e-12)
            patterns = _project(patterns.detach() - reach * mean, reach, limits, self.setup)
        return patterns.numpy()

    def contents(self) -> Contents:
        start = self.warm_start.contents().weights if self.warm_start else {}
        weights = arrays_of(self.model) | {_WARM_START + name: start[name] for name in start}
        return Contents({"steps": self.steps}, weights)

    @classmethod
    def restore(
        cls, setup: Setup, settings: dict[str, Any], weights: dict[str, np.ndarray]
    ) -> Self:
        own = {name: weights[name] for name in weights if not name.startswith(_WARM_START)}
        start = {name.removeprefix(_WARM_START): weights[name] for name in weights.keys() - own}
        warm_start = Instant.restore(setup, {}, start) if start else None
        return cls(setup, ForwardModel.restore(setup, own), warm_start, settings["steps"])
