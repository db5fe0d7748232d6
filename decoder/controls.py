"""The controls that do not depend on the target. Their trials are simulated once per setup."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from decoder.scale import on_scale
from decoder.target_kinds import Scale
from simulation import pictures, storage
from simulation.engines.base import Engine
from simulation.maps import Grid

_LEVELS = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
_TRIALS = 8
_PICTURES = 48


class Recorded(NamedTuple):
    pattern: np.ndarray
    evoked_hz: np.ndarray  # (trial, row, column)


@dataclass(frozen=True, eq=False)
class Reference:
    """A setup's responses to uniform light and to generated pictures."""

    levels: np.ndarray
    uniform_hz: np.ndarray  # (level, trial, row, column)
    pictures: np.ndarray
    pictures_hz: np.ndarray  # (picture, row, column), one trial each
    unrelated_hz: np.ndarray  # (trial, row, column), for the first picture

    @classmethod
    def simulate(cls, engine: Engine, *, seed: int, progress: Callable[[float], None]) -> Self:
        leds, white = engine.setup.spec.leds, engine.setup.spec.white_drive
        levels = white * np.array(_LEVELS)
        shown = white * pictures.generate(
            pictures.NATURAL, _PICTURES, leds.count, seed=(seed, _PICTURES)
        )
        batches = [(np.full(leds.shape, level), _TRIALS, seed) for level in levels]
        batches.append((shown[0], _TRIALS, seed + 1))
        batches += [(part, 1, seed) for part in np.split(shown, _PICTURES // _TRIALS)]
        maps = []
        for patterns, trials, own_seed in batches:
            rates_hz = engine.rates_hz(patterns, trials, seed=own_seed, stream="reference")
            maps.append(rates_hz.reshape(_TRIALS, *rates_hz.shape[2:]))
            progress(len(maps) / len(batches))
        uniform_hz, (unrelated_hz, *pictures_hz) = maps[: len(levels)], maps[len(levels) :]
        return cls(levels, np.array(uniform_hz), shown, np.concatenate(pictures_hz), unrelated_hz)

    def save(self, path: Path) -> None:
        storage.save_arrays(path, vars(self))

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(**storage.load_arrays(path))

    @property
    def mean_map_hz(self) -> np.ndarray:
        """What pictures evoke on average. It is taken off both maps before they are correlated."""
        return np.asarray(self.pictures_hz.mean(0))

    def controls(
        self, target_hz: np.ndarray, grid: Grid, scale: Scale, region: np.ndarray | bool = True
    ) -> dict[str, Recorded]:
        """Darkness, the best uniform light on that scale, and an unrelated pattern."""

        def uniform(index: int) -> Recorded:
            return Recorded(
                np.full_like(self.pictures[0], self.levels[index]), self.uniform_hz[index]
            )

        wanted, got = (on_scale(hz * region, grid, scale) for hz in (target_hz, self.uniform_hz))
        errors = np.square((got - wanted) * region).mean((1, 2, 3))
        return {
            "darkness": uniform(0),
            "uniform": uniform(int(errors.argmin())),
            "unrelated": Recorded(self.pictures[0], self.unrelated_hz),
        }
