"""Pairs of a pattern or picture and the activity that it evoked, stored in chunks.

Chunks let work resume, and let training read a dataset of any size in a fixed amount of memory.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simulation import storage
from simulation.engines.base import Engine
from simulation.errors import DamagedError
from simulation.setups import Setup
from simulation.trials import Spikes, repeated

CHUNK = 32
_SHUFFLED_CHUNKS = 16


class Split(IntEnum):
    TRAINING = 0
    VALIDATION = 1
    TEST = 2


class Pairs(NamedTuple):
    patterns: np.ndarray  # (pair, row, column)
    cell_counts: np.ndarray  # (pair, mapped cell); imported pairs have no cells
    rates_hz: np.ndarray  # (pair, row, column)
    split: np.ndarray  # (pair,)

    def take(self, which: np.ndarray | slice) -> Pairs:
        return Pairs(*(array[which] for array in self))


def join(parts: Iterable[Pairs]) -> Pairs:
    return Pairs(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def split_sources(count: int, seed: int) -> np.ndarray:
    """The split of each source picture, 80:10:10. Fewer than three all go to training."""
    held = max(1, round(count / 10)) if count >= len(Split) else 0
    splits = np.repeat(np.array(list(Split), np.uint8), [count - 2 * held, held, held])
    return np.random.default_rng(seed).permutation(splits)


def pairs_of(setup: Setup, shown: Sequence[np.ndarray], results: Iterable[Spikes]) -> Pairs:
    """Training pairs. What was shown is stored as float16, so it should have been just that."""
    counts, maps = [], []
    for spikes in results:
        counts.append(
            np.bincount(spikes.cell, minlength=setup.cortex.cell_count)[setup.mapped_cells]
        )
        maps.append(setup.activity_map(spikes.cell))
    return Pairs(
        np.array(shown, np.float16),
        np.array(counts, np.uint16),
        np.array(maps),
        np.full(len(shown), Split.TRAINING, np.uint8),
    )


def simulate_pairs(engine: Engine, patterns: np.ndarray, seed: int) -> Pairs:
    trials = repeated(map(engine.setup.flash, patterns), 1, seed, "training")
    return pairs_of(engine.setup, list(patterns), engine.run(trials))


def chunk_path(folder: Path, index: int) -> Path:
    return folder / f"{index:05}.npz"


def chunk_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*.npz"))


def chunk_ranges(count: int) -> list[range]:
    return [range(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK)]


def missing(folder: Path, pairs: int) -> Iterator[range]:
    """The numbers of the pairs of each chunk that `folder` lacks."""
    return (
        own
        for index, own in enumerate(chunk_ranges(pairs))
        if not chunk_path(folder, index).exists()
    )


def require_whole(folder: Path, pairs: int) -> None:
    """A stream reads the chunks that are there, and would not miss one."""
    if numbers := next(missing(folder, pairs), None):
        raise DamagedError(chunk_path(folder, numbers.start // CHUNK))


def fill(
    folder: Path, pairs: int, make: Callable[[range], Pairs], progress: Callable[[float], None]
) -> None:
    """Store the chunks that `folder` lacks. `make` is given the numbers of a chunk's pairs."""
    storage.discard_drafts(folder)
    for numbers in missing(folder, pairs):
        storage.save_arrays(chunk_path(folder, numbers.start // CHUNK), make(numbers)._asdict())
        progress(numbers.stop / pairs)


def read_chunk(path: Path) -> Pairs:
    return Pairs(**storage.load_arrays(path, *Pairs._fields))


class Stream:
    """One split of some stored datasets."""

    def __init__(self, folders: Iterable[Path], split: Split = Split.TRAINING) -> None:
        self._paths = [path for folder in folders for path in chunk_paths(folder)]
        self._split = split

    def _read(self, path: Path) -> Pairs:
        pairs = read_chunk(path)
        return pairs.take(pairs.split == self._split)

    def chunks(self) -> Iterator[Pairs]:
        return (pairs for pairs in map(self._read, self._paths) if len(pairs.split))

    def size_of(self, batch: Pairs) -> int:
        return len(batch.split)

    @cached_property
    def count(self) -> int:
        return sum(len(pairs.split) for pairs in self.chunks())

    def shuffled(self, size: int, rng: np.random.Generator) -> Iterator[Pairs]:
        """Every pair once, in batches of `size`. Only the last may be smaller."""
        order, left = rng.permutation(len(self._paths)), list[Pairs]()
        for first in range(0, len(order), _SHUFFLED_CHUNKS):
            indices = order[first : first + _SHUFFLED_CHUNKS]
            window = join([*left, *(self._read(self._paths[index]) for index in indices)])
            mixed = rng.permutation(len(window.split))
            whole = len(mixed) - len(mixed) % size
            for start in range(0, whole, size):
                yield window.take(mixed[start : start + size])
            left = [window.take(mixed[whole:])]
        yield from (pairs for pairs in left if len(pairs.split))
