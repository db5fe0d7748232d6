"""The interface of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import batched, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simulation.engines.runs import Run, Stimulus, stimuli_of
from simulation.errors import InputError
from simulation.frames import FrameCounts, frame_edges, hz_per_spike
from simulation.light import Light
from simulation.memory import require_memory
from simulation.setups import Setup
from simulation.trials import Spikes, Stream, Trial, repeated
from simulation.vision.films import Film

Check = Callable[[], None]
Progress = Callable[[float], None]
_PART_MS = 200


def carry_on() -> None:
    """The check of a caller who never cancels."""


class Part(NamedTuple):
    """A trial's spikes since its last part."""

    #: Its place among the trials that were asked for.
    trial: int
    spikes: Spikes
    until_ms: int


class Engine(ABC):
    """Turns light into spikes."""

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

    def start(self, keys: Iterable[int]) -> Run:
        """Begin one trial for each key, which seeds its noise."""
        raise InputError(
            "This engine takes whole trials only, so it cannot be stepped. Use native or cuda."
        )

    def run_in_parts(self, trials: Sequence[Trial], check: Check = carry_on) -> Generator[Part]:
        """The spikes of `run`, as soon as the engine can give them. Trials finish in order."""
        with closing(self.run(trials, check)) as results:
            for index, spikes in enumerate(results):
                yield Part(index, spikes, trials[index].duration_ms)

    def rates_hz(
        self,
        patterns: np.ndarray,
        trials: int = 1,
        *,
        seed: int,
        stream: Stream = "simulation",
        progress: Progress = lambda _: None,
    ) -> np.ndarray:
        """Activity maps under a flash of each pattern, shaped (pattern, trial, row, column)."""
        patterns = self.setup.spec.check_patterns(patterns).reshape(-1, *self.setup.spec.leds.shape)
        results = self.run(repeated(map(self.setup.flash, patterns), trials, seed, stream))
        return self.setup.stack_maps(results, len(patterns), trials, progress)

    def play(
        self,
        light: Light | None,
        trials: int = 1,
        *,
        seed: int,
        film: Film | None = None,
        frame_ms: float | None = None,
        progress: Progress = lambda _: None,
    ) -> np.ndarray:
        """Activity maps in Hz, shaped (frame, trial, row, column).

        The frames are by default those of the light, or else of the film before the eye.
        """
        if (shown := light or film) is None or trials < 1:
            raise InputError("Give light or a film to play, and 1 trial or more.")
        asked = [Trial(light, seed, number, film=film) for number in range(trials)]
        duration_ms, grid = asked[0].duration_ms, self.setup.spec.grid
        edges = frame_edges(duration_ms, shown.frame_ms if frame_ms is None else frame_ms)
        require_memory(trials * (4 * len(edges) * grid.count**2 + 8 * edges[-1]), "The result")
        maps, done_ms = np.zeros((trials, len(edges) - 1, *grid.shape), np.float32), [0] * trials
        counted = [FrameCounts(self.setup, edges, counts) for counts in maps]
        for trial, spikes, until_ms in self.run_in_parts(asked):
            counted[trial].add(spikes)
            done_ms[trial] = until_ms
            progress(sum(done_ms) / trials / duration_ms)
        maps *= hz_per_spike(edges)
        return maps.swapaxes(0, 1)


class SteppedEngine(Engine):
    """One whose whole trials are runs too."""

    #: How many trials it is worth stepping together.
    batch: int

    @abstractmethod
    def _start(self, keys: Sequence[int]) -> Run: ...

    def start(self, keys: Iterable[int]) -> Run:
        listed = list(keys)
        if not (listed and all(isinstance(k, int | np.integer) and 0 <= k < 2**64 for k in listed)):
            raise InputError(
                "A run needs a key for each trial: a whole number from 0 to 2**64 - 1."
            )
        return self._start(listed)

    def _batches(self, trials: Iterable[Trial]) -> Iterator[tuple[Run, Sequence[Stimulus]]]:
        for _, alike in groupby(stimuli_of(self.setup, trials), lambda own: len(own[1].frames)):
            for batch in batched(alike, self.batch, strict=False):
                keys, stimuli = zip(*batch, strict=True)
                yield self._start(keys), stimuli

    def run(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[Spikes]:
        for run, stimuli in self._batches(trials):
            results = run.give(stimuli)
            check()
            yield from results

    def run_in_parts(self, trials: Sequence[Trial], check: Check = carry_on) -> Generator[Part]:
        first = 0
        for run, stimuli in self._batches(trials):
            for parts in zip(*(each.stretches(_PART_MS) for each in stimuli), strict=True):
                results = run.give(parts)
                check()
                yield from (Part(i, own, run.now_ms) for i, own in enumerate(results, first))
            first += len(stimuli)
