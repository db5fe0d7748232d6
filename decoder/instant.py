"""One pass of a network that was trained, through the forward model, to minimise the objective."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch

from decoder.base import Decoder
from decoder.limits import Limits
from decoder.objective import Goal
from decoder.target_kinds import TargetKind
from decoder.unet import UNet
from learning.files import Contents
from learning.weights import arrays_of
from simulation.setups import Setup


class Instant(Decoder):
    kind = "instant"

    def __init__(self, setup: Setup, network: UNet) -> None:
        super().__init__(setup)
        self.network = network.cpu().requires_grad_(False)

    def _decode(
        self, targets_hz: np.ndarray, kinds: Sequence[TargetKind], limits: Limits
    ) -> np.ndarray:
        goal = Goal.of(torch.from_numpy(targets_hz), kinds, limits.region)
        return np.asarray(self.network(goal))

    def contents(self) -> Contents:
        return Contents({}, arrays_of(self.network))

    @classmethod
    def restore(
        cls, setup: Setup, settings: dict[str, Any], weights: dict[str, np.ndarray]
    ) -> Self:
        return cls(setup, UNet.restore(setup, weights))
