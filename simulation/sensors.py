"""What can be observed of a running cortex."""

from abc import ABC, abstractmethod

import numpy as np

from simulation.setups import Setup
from simulation.trials import Spikes


class Sensor(ABC):
    """Turns spikes into observations, which arrive late."""

    def __init__(self, setup: Setup, delay_ms: int = 10) -> None:
        """An observation arrives that long after its stretch began, and never before it ends."""
        self.setup, self.delay_ms = setup, delay_ms

    @abstractmethod
    def observe(self, spikes: Spikes, duration_ms: int) -> np.ndarray:
        """What it makes of one stretch of one trial."""


class Bins(Sensor):
    """The activity map, with every spike in it. No device sees as much."""

    def observe(self, spikes: Spikes, duration_ms: int) -> np.ndarray:
        return self.setup.activity_map(spikes.cell, duration_ms)
