"""Teaching the network of `instant`, through the frozen forward model, on varied targets."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from decoder.forward import ForwardModel
from decoder.objective import Goal, Objective
from decoder.optimised import Optimised
from decoder.target_kinds import TargetKind
from decoder.unet import UNet
from learning.datasets import Pairs
from learning.training import Lesson
from simulation.maps import sampling_matrix

#: The shares of targets that are single trials, averages and drawings.
_SHARES = (0.5, 0.25, 0.25)
#: A learned variance can dip below 0 where a map is silent, and the cost with it.
_LEAST_COST = 1e-5
_SATURATED, _SATURATION_COST = 5.0, 0.05
Targets = tuple[np.ndarray, list[TargetKind]]


def _turned(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.rot90(picture[:: rng.choice([-1, 1])], int(rng.integers(4)))


class Amortisation(Lesson[Pairs]):
    def __init__(self, teacher: Optimised, network: UNet, device: str) -> None:
        super().__init__(network, device)
        model = ForwardModel(setup := teacher.setup)
        model.load_state_dict(teacher.model.state_dict())  # a copy, which may change device
        self._objective = Objective(model).to(device)
        self._spec, self._unet = setup.spec, network

    def _patches(self, rng: np.random.Generator) -> np.ndarray:
        """Standardised noise, one to a few columns wide."""
        grid = self._spec.grid
        noise = grid.blur(rng.standard_normal(grid.shape), rng.uniform(80, 300))
        return np.asarray(noise / noise.std())

    def _average(self, pattern: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What the mean of a few trials might be, under the pattern turned about."""
        model, trials = self._objective.model, np.exp(rng.uniform(np.log(4), np.log(64)))
        with torch.no_grad():
            rates_hz = model(self.tensor(_turned(pattern, rng)[None])).rates_hz[0].cpu().numpy()
        spikes = trials / model.hz_per_spike * np.exp(rng.uniform(0, 0.3) * self._patches(rng))
        return np.asarray(rng.poisson(spikes * rates_hz) * model.hz_per_spike / trials)

    def _drawing(self, pattern: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Shapes with soft or hard edges, on a low background or none."""
        matrix = sampling_matrix(self._spec.leds, self._spec.grid, 30.0 * rng.integers(1, 5))
        shape = matrix @ _turned(pattern, rng) @ matrix.T
        shape = (shape - shape.mean()) / (shape.std() + 1e-3)
        shape = np.clip(rng.uniform(-0.5, 0.7) + np.exp(rng.uniform(-1.5, 2)) * shape, 0, 1)
        rest_hz, peak_hz = max(rng.uniform(-1, 4), 0), np.exp(rng.uniform(np.log(3), np.log(50)))
        return np.asarray(rest_hz + peak_hz * shape)

    def targets(self, pairs: Pairs, rng: np.random.Generator) -> Targets:
        makers = rng.choice(len(_SHARES), len(pairs.split), p=_SHARES)
        targets_hz = [
            (self._average, self._drawing)[maker - 1](pattern.astype(float), rng)
            if maker
            else trial
            for maker, pattern, trial in zip(makers, pairs.patterns, pairs.rates_hz, strict=True)
        ]
        return np.array(targets_hz), ["mean" if maker else "trial" for maker in makers]

    def scores(self, pairs: Pairs, rng: np.random.Generator) -> dict[str, Tensor]:
        targets_hz, kinds = self.targets(pairs, rng)
        goal = Goal.of(self.tensor(targets_hz), kinds)
        logits = self._unet.logits(goal)
        # Bright drawings are out of reach, and their large costs would drown the rest.
        loss = self._objective(logits.sigmoid(), goal).clamp(min=_LEAST_COST).log().mean()
        if self._spec.can_suppress or self._spec.white_drive < 1:
            # Until it can tell the LEDs that help from those that harm, darkness serves it best.
            # It must not go so dark that no gradient leads back.
            loss = loss + _SATURATION_COST * (logits.abs() - _SATURATED).relu().square().mean()
        return {"loss": loss}


class Specialisation(Amortisation):
    """On the maps that are predicted for pictures, and on no other kind of target."""

    def __init__(
        self,
        teacher: Optimised,
        network: UNet,
        device: str,
        predict: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        super().__init__(teacher, network, device)
        self._predict = predict

    def targets(self, pairs: Pairs, rng: np.random.Generator) -> Targets:
        pictures = np.array([_turned(picture, rng) for picture in pairs.patterns])
        return self._predict(pictures), ["prediction"] * len(pictures)
