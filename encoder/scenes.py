"""Generated pictures, and what the cortex does on seeing each once."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from encoder.sessions import screen
from learning import datasets
from simulation import pictures

if TYPE_CHECKING:
    from simulation.vision.eye import Eye

_FINER = 2


def _shards(side: int, rng: np.random.Generator) -> np.ndarray:
    """Overlapping rectangles, for the long straight edges that discs and noise lack."""
    y, x = np.ogrid[:side, :side]
    picture, upright = np.full((side, side), rng.random()), rng.random()
    lengths = side * np.exp(rng.uniform(np.log(0.04), np.log(0.9), rng.integers(4, 50)))
    for length in np.sort(lengths)[::-1]:
        row, column = rng.uniform(0, side, 2)
        angle = rng.integers(2) * np.pi / 2 if rng.random() < upright else rng.uniform(0, np.pi)
        along = (x - column) * np.cos(angle) + (y - row) * np.sin(angle)
        across = (y - row) * np.cos(angle) - (x - column) * np.sin(angle)
        inside = (np.abs(along) < length) & (np.abs(across) < length * rng.uniform(0.08, 0.7))
        picture[inside] = rng.random()
    return picture


def scene(side: int, rng: np.random.Generator) -> np.ndarray:
    """Shapes under some texture, at any contrast and brightness that a photograph might have."""
    shapes = (pictures.dead_leaves, _shards, _shards, pictures.pink_noise)[rng.integers(4)]
    fine = shapes(_FINER * side, rng)
    texture = pictures.pink_noise(_FINER * side, rng)
    fine = fine - fine.mean() + rng.uniform(0, 0.8) * (texture - texture.mean())
    fine = np.clip(rng.uniform(0.25, 0.7) + rng.uniform(0.35, 1.3) * fine, 0, 1)
    return np.asarray(fine.reshape(side, _FINER, side, _FINER).mean((1, 3)))


def view(folder: Path, count: int, eye: Eye, progress: Callable[[float], None]) -> None:
    """Store the pairs of a picture and its activity that `folder` lacks, in whole chunks."""
    side, cycle = screen(eye.setup.spec).count, datasets.split_sources(10, 0)

    def make(numbers: range) -> datasets.Pairs:
        shown = [scene(side, np.random.default_rng((n, side))).astype(np.float16) for n in numbers]
        watched = eye.watch(map(eye.picture, shown), seed=0, stream="training")
        return datasets.pairs_of(eye.setup, shown, watched)._replace(
            split=cycle[np.array(numbers) % len(cycle)]
        )

    datasets.fill(folder, count + -count % datasets.CHUNK, make, progress)
