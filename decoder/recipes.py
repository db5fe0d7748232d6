"""Making a dataset: which pattern each pair shows, and where its pictures are kept."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, tee
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from learning import datasets
from simulation import pictures, storage
from simulation.engines.base import Check, Engine, carry_on
from simulation.trials import Trial

#: Pictures are kept at twice the array's size, so that a crop of half their side loses nothing.
_OVERSIZE = 2


@dataclass(frozen=True)
class Recipe:
    patterns: int
    trials: int = 1  # of each pattern
    seed: int = 0
    #: Names from `pictures.GENERATORS`, used in turn. Empty, if the dataset has pictures.
    generators: tuple[str, ...] = ()
    #: How many pictures `store_pictures` kept.
    pictures: int = 0

    @property
    def pairs(self) -> int:
        return self.patterns * self.trials


def _distinct_squares(sources: Iterable[np.ndarray], side: int) -> Iterator[np.ndarray]:
    seen = set[bytes]()
    for source in sources:
        image = Image.fromarray(np.ascontiguousarray(source, np.float32))
        square = np.asarray(ImageOps.fit(image, (side, side), Image.Resampling.BILINEAR), "<f2")
        if (digest := hashlib.sha256(square.data).digest()) not in seen:
            seen.add(digest)
            yield square


def store_pictures(folder: Path, sources: Iterable[np.ndarray], led_count: int) -> int:
    """Keep the central square of each picture in [0, 1], and return how many were kept.

    A picture given twice is kept once, or it could fall in two splits.
    """
    squares, count = _distinct_squares(sources, _OVERSIZE * led_count), 0
    while chunk := list(islice(squares, datasets.CHUNK)):
        path = datasets.chunk_path(folder / "pictures", count // datasets.CHUNK)
        storage.save_arrays(path, {"pictures": chunk})
        count += len(chunk)
    return count


def _view(picture: np.ndarray, side: int, rng: np.random.Generator | None) -> np.ndarray:
    """The whole picture, or with `rng` a random square of it, mirrored half the time."""
    if rng:
        size = rng.integers(side, len(picture) + 1)
        top, left = rng.integers(0, len(picture) - size + 1, 2)
        picture = picture[top : top + size, left : left + size][:, :: rng.choice([-1, 1])]
    image = Image.fromarray(np.ascontiguousarray(picture, np.float32))
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR)).clip(0, 1)


def generate(
    folder: Path,
    recipe: Recipe,
    engine: Engine,
    progress: Callable[[float], None],
    check: Check = carry_on,
) -> None:
    """Simulate the pairs that `folder` lacks. The result does not depend on interruptions."""
    side, white = engine.setup.spec.led_count, engine.setup.spec.white_drive
    sources = min(recipe.pictures or recipe.patterns, recipe.patterns)
    splits = datasets.split_sources(sources, recipe.seed)

    @lru_cache(maxsize=2)
    def stored(chunk: int) -> np.ndarray:
        return storage.load_arrays(datasets.chunk_path(folder / "pictures", chunk))["pictures"]

    @lru_cache(maxsize=1)
    def pattern(number: int) -> np.ndarray:
        rng = np.random.default_rng((recipe.seed, number, side))
        if recipe.generators:
            name = recipe.generators[number % len(recipe.generators)]
            return (white * pictures.GENERATORS[name](side, rng)).astype(np.float16)
        chunk, place = divmod(number % sources, datasets.CHUNK)
        view = _view(stored(chunk)[place], side, rng if number >= sources else None)
        return np.asarray(white * view, np.float16)

    # One run for all chunks keeps every core busy. A trial's number is its pair's, so that two
    # patterns that are alike differ in noise.
    left = chain.from_iterable(list(datasets.missing(folder, recipe.pairs)))
    lit, shown = tee((pattern(n // recipe.trials), n) for n in left)
    asked = (Trial(engine.setup.flash(each), recipe.seed, n, "training") for each, n in lit)

    def make(numbers: range) -> datasets.Pairs:
        patterns = [each for each, _ in islice(shown, len(numbers))]
        pairs = datasets.pairs_of(engine.setup, patterns, islice(results, len(numbers)))
        return pairs._replace(split=splits[np.array(numbers) // recipe.trials % sources])

    with closing(engine.run(asked, check)) as results:
        datasets.fill(folder, recipe.pairs, make, progress)
