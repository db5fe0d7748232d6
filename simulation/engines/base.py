"""The interface of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from pathlib import Path

import numpy as np

from simulation.setups import Setup
from simulation.trials import Spikes, Stream, Trial, repeated

Check = Callable[[], None]


def carry_on() -> None:
    """The check of a caller who never cancels."""


class Engine(ABC):
    """Turns patterns into spikes."""

    def __init__(self, setup: Setup, threads: int | None = None) -> None:
        """By default, it takes all cores."""
        self.setup, self.threads = setup, threads

    def logging_to(self, path: Path) -> Engine:
        """This engine, adding whatever its simulator prints to a file, if it keeps a log."""
        return self

    @abstractmethod
    def run(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[Spikes]:
        """Yield each trial's spikes, in order, as they finish.

        Closing the generator stops the work. So does an exception from `check`, which an engine
        calls every so often while it keeps its caller waiting.
        """

    def rates_hz(
        self,
        patterns: np.ndarray,
        trials: int = 1,
        *,
        seed: int,
        stream: Stream = "simulation",
        progress: Callable[[float], None] = lambda _: None,
    ) -> np.ndarray:
        """Activity maps, shaped (pattern, trial, row, column)."""
        patterns = self.setup.spec.check_patterns(patterns).reshape(-1, *self.setup.spec.leds.shape)
        results = self.run(repeated(patterns, trials, seed, stream))
        return self.setup.stack_maps(results, len(patterns), trials, progress)
