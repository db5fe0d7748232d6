"""Pairs of a pattern and the spikes that it evoked, stored in chunks so that work can resume."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simulation import storage
from simulation.engines.base import Engine
from simulation.trials import Stream, repeated

CHUNK = 32


class Pairs(NamedTuple):
    patterns: np.ndarray  # (pair, row, column)
    cell_counts: np.ndarray  # (pair, mapped cell)
    rates_hz: np.ndarray  # (pair, row, column)


def join(parts: Iterable[Pairs]) -> Pairs:
    return Pairs(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def simulate_pairs(engine: Engine, patterns: np.ndarray, *, seed: int, stream: Stream) -> Pairs:
    setup, counts, maps = engine.setup, [], []
    # Stored patterns are float16, so those are the ones to simulate.
    patterns = patterns.astype(np.float16)
    for spikes in engine.run(repeated(patterns, 1, seed, stream)):
        counts.append(
            np.bincount(spikes.cell, minlength=setup.cortex.cell_count)[setup.mapped_cells]
        )
        maps.append(setup.activity_map(spikes.cell))
    return Pairs(patterns, np.array(counts, np.uint16), np.array(maps))


def fill(
    folder: Path, chunks: int, make_chunk: Callable[[int], Pairs], progress: Callable[[float], None]
) -> int:
    """Make and store the chunks that `folder` lacks. Return the number of pairs."""
    for index in range(chunks):
        if not (path := folder / f"{index:05}.npz").exists():
            storage.save_arrays(path, make_chunk(index)._asdict())
            progress((index + 1) / chunks)
    return chunks * CHUNK


def read(folders: Iterable[Path]) -> Pairs:
    paths = (path for folder in folders for path in sorted(folder.glob("[0-9]*.npz")))
    return join(Pairs(**storage.load_arrays(path)) for path in paths)
