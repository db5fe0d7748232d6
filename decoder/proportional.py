"""The baseline: light in proportion to the blurred target."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from decoder.base import Decoder
from decoder.limits import Limits
from decoder.scale import log_mse
from decoder.target_kinds import TargetKind
from learning.files import Contents
from simulation.engines.base import Engine
from simulation.setups import Setup

_BLURS_IN_BINS = (0.0, 0.5, 1.0, 2.0, 4.0)
_COARSE_GAINS = (0.25, 0.5, 1.0, 2.0, 4.0)
_FINE_GAINS = (0.7, 1.0, 1.4)


class Proportional(Decoder):
    kind = "proportional"

    def __init__(self, setup: Setup, gain_per_hz: float, blur_um: float) -> None:
        super().__init__(setup)
        self.gain_per_hz = gain_per_hz
        self.blur_um = blur_um

    def _decode(
        self, targets_hz: np.ndarray, kinds: Sequence[TargetKind], limits: Limits
    ) -> np.ndarray:
        rows, columns = self.setup.spec.onto_leds(self.blur_um)
        return np.asarray(self.gain_per_hz * (rows @ targets_hz @ columns.T))

    def contents(self) -> Contents:
        return Contents({"gain_per_hz": self.gain_per_hz, "blur_um": self.blur_um}, {})

    @classmethod
    def restore(
        cls, setup: Setup, settings: dict[str, Any], weights: dict[str, np.ndarray]
    ) -> Self:
        return cls(setup, **settings)

    @classmethod
    def fit(
        cls,
        engine: Engine,
        targets_hz: np.ndarray,
        *,
        seed: int,
        progress: Callable[[float], None],
        score: Callable[[np.ndarray, np.ndarray], np.ndarray] = log_mse,
    ) -> Self:
        """Search gain, then blur, then gain again, for the lowest `score` in simulated trials."""
        setup, errors = engine.setup, dict[tuple[float, float], float]()
        most = len(_COARSE_GAINS) + len(_BLURS_IN_BINS) + len(_FINE_GAINS) - 2

        def error(candidate: tuple[float, float]) -> float:
            if candidate not in errors:
                patterns = cls(setup, *candidate).decode(targets_hz)
                evoked_hz = engine.rates_hz(patterns, seed=seed, stream="training")[:, 0]
                errors[candidate] = float(score(targets_hz, evoked_hz).mean())
                progress(len(errors) / most)
            return errors[candidate]

        gain = 0.4 * setup.spec.white_drive / max(float(targets_hz.mean()), 1.0)
        blur_um = setup.spec.bin_um / 2
        gain, _ = min(((gain * factor, blur_um) for factor in _COARSE_GAINS), key=error)
        _, blur_um = min(((gain, bins * setup.spec.bin_um) for bins in _BLURS_IN_BINS), key=error)
        gain, _ = min(((gain * factor, blur_um) for factor in _FINE_GAINS), key=error)
        return cls(setup, gain, blur_um)
