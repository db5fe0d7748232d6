"""What an engine is asked, and what it answers."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from simulation.cortex.model import STEP_MS

#: Separate streams of noise, so that a replay never repeats the trial that made its target.
Stream = Literal["simulation", "target", "training", "reference", "verification"]


@dataclass(frozen=True, eq=False)
class Trial:
    """One presentation of a pattern. In a given setup, these fields decide every spike."""

    pattern: np.ndarray
    seed: int
    number: int = 0
    stream: Stream = "simulation"

    @property
    def key(self) -> int:
        """64 bits that seed the trial's noise."""
        digest = hashlib.blake2b(
            f"{self.stream}/{self.seed}/{self.number}/".encode(), digest_size=8
        )
        digest.update((self.pattern.astype("<f4") + np.float32(0)).tobytes())  # -0 is 0
        return int.from_bytes(digest.digest(), "little")


class Spikes(NamedTuple):
    """The recorded part of a trial. Each cell's spikes are in order of time."""

    cell: np.ndarray
    step: np.ndarray

    @property
    def time_ms(self) -> np.ndarray:
        """A spike is stamped with the end of its step."""
        return np.asarray((self.step + 1) * STEP_MS)


def repeated(
    patterns: Iterable[np.ndarray], trials: int, seed: int, stream: Stream
) -> Iterator[Trial]:
    return (
        Trial(pattern, seed, number, stream) for pattern in patterns for number in range(trials)
    )
