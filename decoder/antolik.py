"""The protocol of Antolík and colleagues (2021): light the columns of a grating's angle."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from decoder.base import Decoder
from decoder.limits import NO_LIMITS, Limits
from decoder.target_kinds import TargetKind
from decoder.tuning import OrientationReadout, wrapped_deg
from learning.files import Contents
from simulation.anatomy import orientation_deg_at
from simulation.engines.base import Engine
from simulation.errors import InputError
from simulation.setups import Setup

#: Of the Gaussian in the difference of orientation, in radians squared.
_WIDTH = 0.5
#: The peak drives that are tried, in those of a picture's white, and the angles of each.
_LEVELS, _ANGLES_DEG = (0.0, 0.3, 0.6, 1.0, 2.0), (0, 45, 90, 135)


class Antolik(Decoder):
    """Its peak drive is the one that evokes the target's mean rate, by a measured curve."""

    kind = "antolik"

    def __init__(self, setup: Setup, drives: Sequence[float], rates_hz: Sequence[float]) -> None:
        super().__init__(setup)
        self.drives, self.rates_hz = list(drives), list(rates_hz)
        self._under_leds_deg = orientation_deg_at(setup, *setup.spec.led_centres_um())
        self._readout = OrientationReadout(setup)

    def _columns(self, orientation_deg: float) -> np.ndarray:
        apart_rad = np.radians(wrapped_deg(self._under_leds_deg - orientation_deg))
        return np.asarray(np.nan_to_num(np.exp(-(apart_rad**2) / _WIDTH)))

    def _wanted(self, orientation_deg: float, target_hz: np.ndarray, limits: Limits) -> np.ndarray:
        if np.isnan(self._under_leds_deg).all():
            raise InputError("This decoder needs an orientation map, and the cortex has none.")
        drives = np.linspace(0, self.drives[-1], 201)
        wanted_hz = target_hz[limits.bins(self.setup.spec)].mean()
        miss_hz = np.abs(np.interp(drives, self.drives, self.rates_hz) - wanted_hz)
        return np.asarray(drives[miss_hz.argmin()] * self._columns(orientation_deg))

    def for_grating(
        self, orientation_deg: float, target_hz: np.ndarray, limits: Limits = NO_LIMITS
    ) -> np.ndarray:
        """As published, from the angle itself."""
        wanted = self._wanted(orientation_deg, target_hz, limits)
        return np.asarray(limits.enforce(wanted[None], self.setup)[0])

    def _decode(
        self, targets_hz: np.ndarray, kinds: Sequence[TargetKind], limits: Limits
    ) -> np.ndarray:
        """A decoder sees only maps, so it reads the angle from each."""
        pairs = zip(self._readout.decoded_deg(targets_hz, limits.region), targets_hz, strict=True)
        return np.array([self._wanted(*pair, limits) for pair in pairs])

    def contents(self) -> Contents:
        return Contents({"drives": self.drives, "rates_hz": self.rates_hz}, {})

    @classmethod
    def restore(
        cls, setup: Setup, settings: dict[str, Any], weights: dict[str, np.ndarray]
    ) -> Self:
        return cls(setup, **settings)

    @classmethod
    def fit(cls, engine: Engine, *, seed: int, progress: Callable[[float], None]) -> Self:
        setup = engine.setup
        drives = sorted({min(level * setup.spec.white_drive, 1) for level in _LEVELS})
        columns = np.array([*map(cls(setup, (), ())._columns, _ANGLES_DEG)])
        evoked_hz = engine.rates_hz(
            np.multiply.outer(drives, columns), seed=seed, stream="training", progress=progress
        )
        return cls(setup, drives, evoked_hz.reshape(len(drives), -1).mean(1, float).tolist())
