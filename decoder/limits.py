"""What one decode must respect, besides the prosthesis's peak intensity."""

from dataclasses import dataclass

import numpy as np

from simulation.errors import InputError
from simulation.maps import sampling_matrix
from simulation.spec import SetupSpec


@dataclass(frozen=True, eq=False)
class Limits:
    #: The most that a pattern's mean may be, over all LEDs.
    max_mean_drive: float = 1.0
    #: True for each LED that must stay dark.
    dead_leds: np.ndarray | None = None
    #: True for each bin of the map that matters.
    region: np.ndarray | None = None

    def check(self, spec: SetupSpec) -> None:
        if not 0 < self.max_mean_drive <= 1:
            raise InputError("The limit on mean drive must be above 0 and at most 1.")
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
        matrix = sampling_matrix(spec.grid, spec.leds, 0)
        return np.asarray(self.live_leds(spec) & (matrix @ self.bins(spec) @ matrix.T > 0))

    def enforce(self, patterns: np.ndarray, spec: SetupSpec) -> np.ndarray:
        """Clip a stack, darken what may not be lit, and dim each pattern that is too bright."""
        patterns = patterns.clip(0, 1) * self.usable_leds(spec)
        means = patterns.mean((1, 2), dtype=float, keepdims=True)
        over = means > self.max_mean_drive
        allowed = self.max_mean_drive * (1 - 1e-6)  # so that rounding cannot pass the limit
        dimming = np.divide(allowed, means, out=np.ones_like(means), where=over)
        return np.asarray(patterns * dimming, np.float32)


NO_LIMITS = Limits()
