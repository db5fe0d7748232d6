"""Trials that are stepped: their light can be chosen as they go."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simulation.errors import InputError
from simulation.light import DARK, MAX_DURATION_MS, Light
from simulation.setups import Setup
from simulation.trials import Spikes, Trial
from simulation.vision.films import Film
from simulation.vision.gaze import Gaze, Sight

#: An engine takes this much at a time, which bounds its buffers.
STRETCH_MS = 50
_NO_DRIVES = np.empty((0, 1, 0, 0), np.float32)


class Stimulus(NamedTuple):
    """What one trial is given, millisecond by millisecond."""

    #: As a `Light` has them.
    drives: np.ndarray
    frames: np.ndarray
    sight: Sight

    @classmethod
    def of(cls, setup: Setup, light: Light | None, sight: Sight) -> Stimulus:
        """It lasts as long as the sight. After a shorter light, the LEDs are off."""
        frames = np.full(len(sight.looks), DARK)
        if light is None:
            return cls(_NO_DRIVES, frames, sight)
        light.check(setup.spec)
        frames[: light.duration_ms] = light.frames[: len(frames)]
        return cls(light.drives, frames, sight)

    def stretches(self, length_ms: int = STRETCH_MS) -> Iterator[Stimulus]:
        for start in range(0, len(self.frames), length_ms):
            part = slice(start, start + length_ms)
            sight = self.sight._replace(looks=self.sight.looks[part])
            yield Stimulus(self.drives, self.frames[part], sight)


def stimuli_of(setup: Setup, trials: Iterable[Trial]) -> Iterator[tuple[int, Stimulus]]:
    """Each one's key and whole stimulus. Successive trials of one film share the retina's work."""
    seen, sight = None, None
    for trial in trials:
        if sight is None or seen != (trial.film, trial.duration_ms):
            seen = trial.film, trial.duration_ms
            sight = Gaze(setup).watch(*seen)
        yield trial.key, Stimulus.of(setup, trial.light, sight)


class Run(ABC):
    """A batch of trials that have had their blank. How it is cut into steps changes no spike."""

    def __init__(self, setup: Setup, keys: Sequence[int]) -> None:
        self.setup, self.trials, self._gaze = setup, len(keys), Gaze(setup)
        #: The time since the blank.
        self.now_ms = 0

    def advance(
        self,
        light: Light | Sequence[Light] | None = None,
        film: Film | None = None,
        *,
        duration_ms: int | None = None,
    ) -> list[Spikes]:
        """Go on under light, for all trials or for each, and with a film before the eye.

        By default it lasts as long as the longest of them. Return each trial's new spikes.
        """
        lights = list(light) if isinstance(light, Sequence) else [light] * self.trials
        if len(lights) != self.trials or not all(isinstance(e, Light | None) for e in lights):
            raise InputError(f"Give one Light, or one for each of the {self.trials} trials.")
        if duration_ms is None:
            duration_ms = max((each.duration_ms for each in (*lights, film) if each), default=0)
        if not (1 <= duration_ms <= MAX_DURATION_MS and duration_ms % 1 == 0):
            raise InputError(f"A run advances by 1 to {MAX_DURATION_MS} whole ms at a time.")
        for each in filter(None, lights):  # before anything moves on
            each.check(self.setup.spec)
        sight = self._gaze.watch(film, int(duration_ms))
        return self.give([Stimulus.of(self.setup, each, sight) for each in lights])

    def give(self, stimuli: Sequence[Stimulus]) -> list[Spikes]:
        """The same, for a stimulus of one length for each trial."""
        spikes = self._step(stimuli)
        self.now_ms += len(stimuli[0].frames)
        return spikes

    @abstractmethod
    def _step(self, stimuli: Sequence[Stimulus]) -> list[Spikes]: ...
