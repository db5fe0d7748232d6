"""A dataset in numbers, from one pass over its chunks."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from learning.datasets import Split, chunk_paths, read_chunk

_DRIVE_STEP = 0.05


class _Summary:
    def __init__(self) -> None:
        self._count, self._total, self._squares = 0, 0.0, 0.0
        self._low, self._high = math.inf, -math.inf

    def add(self, values: np.ndarray) -> None:
        self._count += values.size
        self._total += float(values.sum(dtype=float))
        self._squares += float(np.square(values).sum(dtype=float))
        self._low = min(self._low, float(values.min()))
        self._high = max(self._high, float(values.max()))

    def fields(self) -> dict[str, float]:
        mean = self._total / self._count
        std = math.sqrt(max(self._squares / self._count - mean**2, 0))
        return {"min": self._low, "max": self._high, "mean": mean, "std": std}


class _Histogram:
    """Bin i holds the values nearest to i times `step`."""

    def __init__(self, step: float) -> None:
        self._step, self._counts = step, np.zeros(0, np.int64)

    def add(self, values: np.ndarray) -> None:
        bins = np.rint(values / self._step).astype(np.intp).ravel()
        counts = np.bincount(bins, minlength=len(self._counts))
        counts[: len(self._counts)] += self._counts
        self._counts = counts

    def fields(self) -> dict[str, Any]:
        return {"step": self._step, "counts": self._counts.tolist()}


def describe(folder: Path, hz_per_spike: float) -> dict[str, Any]:
    histograms = {"patterns": _Histogram(_DRIVE_STEP), "rates_hz": _Histogram(hz_per_spike)}
    summaries = {split: {name: _Summary() for name in histograms} for split in Split}
    counts = dict.fromkeys(Split, 0)
    for pairs in map(read_chunk, chunk_paths(folder)):
        for split in map(Split, np.unique(pairs.split)):
            part = pairs.take(pairs.split == split)
            counts[split] += len(part.split)
            for name, histogram in histograms.items():
                values = getattr(part, name).astype(np.float32)
                histogram.add(values)
                summaries[split][name].add(values)
    return {
        "picture_side": pairs.patterns.shape[-1],
        "map_side": pairs.rates_hz.shape[-1],
        "splits": {
            split.name.lower(): {"pairs": count}
            | {name: summary.fields() for name, summary in summaries[split].items()}
            for split, count in counts.items()
            if count
        },
        "histograms": {name: histogram.fields() for name, histogram in histograms.items()},
    }
