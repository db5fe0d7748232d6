"""What one decode must respect, besides the prosthesis's peak intensity."""

from dataclasses import dataclass

import numpy as np

from simulation.errors import InputError
from simulation.setups import Setup
from simulation.spec import SetupSpec

#: So that rounding, even to four places, cannot pass a limit on warming.
_WARMING_MARGIN = 0.998


@dataclass(frozen=True, eq=False)
class Limits:
    #: The most that a pattern's mean may be, over all LEDs.
    max_mean_drive: float = 1.0
    #: True for each LED that must stay dark.
    dead_leds: np.ndarray | None = None
    #: True for each bin of the map that matters.
    region: np.ndarray | None = None
    #: The most that a pattern may warm any point, if held for good. None is the setup's default.
    max_warming_c: float | None = None

    def check(self, spec: SetupSpec) -> None:
        if not 0 < self.max_mean_drive <= 1:
            raise InputError("The limit on mean drive must be above 0 and at most 1.")
        if not (self.max_warming_c is None or self.max_warming_c > 0):
            raise InputError("The limit on warming must be above 0 °C.")
        for mask, grid, what in (
            (self.dead_leds, spec.leds, "dead LEDs"),
            (self.region, spec.grid, "the region of interest"),
        ):
            if mask is not None and not (mask.shape == grid.shape and np.isin(mask, (0, 1)).all()):
                raise InputError(
                    f"The mask of {what} must be {grid.count} x {grid.count}, of zeros and ones."
                )
        if not self.bins(spec).any():
            raise InputError("The region of interest is empty.")

    def bins(self, spec: SetupSpec) -> np.ndarray:
        """Whether each bin matters."""
        return np.ones(spec.grid.shape, bool) if self.region is None else self.region != 0

    def live_leds(self, spec: SetupSpec) -> np.ndarray:
        return np.ones(spec.leds.shape, bool) if self.dead_leds is None else self.dead_leds == 0

    def usable_leds(self, spec: SetupSpec) -> np.ndarray:
        """The live LEDs, and with a region only those over it."""
        if self.region is None:
            return self.live_leds(spec)
        rows, columns = spec.onto_leds()
        return np.asarray(self.live_leds(spec) & (rows @ self.bins(spec) @ columns.T > 0))

    def excess(self, patterns: np.ndarray, setup: Setup) -> np.ndarray:
        """How many times each pattern holds what the limits on mean drive and warming allow."""
        excess = patterns.mean((1, 2), dtype=float) / self.max_mean_drive
        if most_c := self.max_warming_c or setup.spec.max_warming_c:
            warming_c = setup.meter.held_warming_c(patterns).max((1, 2))
            excess = np.maximum(excess, warming_c / (most_c * _WARMING_MARGIN))
        return np.asarray(excess)

    def enforce(self, patterns: np.ndarray, setup: Setup) -> np.ndarray:
        """Clip a stack, darken what may not be lit, and dim each pattern that is too bright."""
        patterns = patterns.clip(0, 1) * self.usable_leds(setup.spec)
        excess = self.excess(patterns, setup)[:, None, None]
        # A little more than it must, so that rounding cannot pass the limit.
        return np.asarray(patterns / np.where(excess > 1, excess * (1 + 1e-5), 1), np.float32)


NO_LIMITS = Limits()
