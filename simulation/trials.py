"""What an engine is asked, and what it answers."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from simulation.cortex.model import STEP_MS
from simulation.light import Light
from simulation.vision.films import Film

#: Separate streams of noise, so that a replay never repeats the trial that made its target.
Stream = Literal["simulation", "target", "training", "reference", "verification"]
#: Of one trial. They take 8 bytes each.
MOST_STORED_SPIKES = 100_000_000


@dataclass(frozen=True, eq=False)
class Trial:
    """Light, something to see, or both. In a given setup, these fields decide every spike."""

    light: Light | None
    seed: int
    number: int = 0
    stream: Stream = "simulation"
    film: Film | None = None

    @property
    def duration_ms(self) -> int:
        return max(shown.duration_ms for shown in (self.light, self.film) if shown)

    @property
    def key(self) -> int:
        """64 bits that seed the trial's noise."""
        digest = hashlib.blake2b(
            f"{self.stream}/{self.seed}/{self.number}/".encode(), digest_size=8
        )
        for part in (
            *(self.light.drives if self.light else ()),
            *([self.film.signature] if self.film else ()),
        ):
            digest.update((part.astype("<f4") + np.float32(0)).tobytes())  # -0 is 0
        return int.from_bytes(digest.digest(), "little")


class Spikes(NamedTuple):
    """Steps count from the end of the trial's blank. Each cell's spikes are in order of time."""

    cell: np.ndarray
    step: np.ndarray

    @property
    def time_ms(self) -> np.ndarray:
        """A spike is stamped with the end of its step."""
        return np.asarray((self.step + 1) * STEP_MS)

    @classmethod
    def joined(cls, parts: Sequence[Spikes]) -> Spikes:
        """Of successive stretches of one trial."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def repeated(lights: Iterable[Light], trials: int, seed: int, stream: Stream) -> Iterator[Trial]:
    return (Trial(light, seed, number, stream) for light in lights for number in range(trials))
