"""Recordings: trials of stimulus frames, with each cell's spike count during each frame.

A recording's folder holds `layout.npz`, and a file for each trial.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from learning.datasets import Split, chunk_path, split_sources
from simulation import storage

#: How long a stimulus is taken to matter.
MEMORY_MS = 200


@dataclass(frozen=True, eq=False)
class Layout:
    """What all trials share. Arrays have a value for each cell."""

    trials: int
    frame_shape: tuple[int, int]  # bars are one row high
    frame_ms: float
    pixel_deg: float
    #: The stored value of a blank screen, and the step from it that counts as a contrast of 1.
    grey: float
    spread: float
    #: Primates have M and P cells, and the cat model has neither.
    primate: bool
    #: The row and column of each receptive field's centre, as far as it is known before a fit.
    places_px: np.ndarray
    electrodes: np.ndarray
    #: The truth about virtual cells. Uploaded ones have "" and NaN.
    populations: np.ndarray
    orientations_deg: np.ndarray

    @property
    def lags(self) -> int:
        return round(MEMORY_MS / self.frame_ms)

    @property
    def cells(self) -> int:
        return len(self.places_px)

    def save(self, folder: Path) -> None:
        storage.save_arrays(folder / "layout.npz", vars(self))

    @classmethod
    def open(cls, folder: Path) -> Self:
        stored = storage.load_arrays(folder / "layout.npz")
        values: dict[str, Any] = {
            field.name: stored[field.name]
            if field.type is np.ndarray
            else stored[field.name].tolist()
            for field in fields(cls)
        }
        return cls(**{**values, "frame_shape": tuple(values["frame_shape"])})


class RecordedTrial(NamedTuple):
    contrast: np.ndarray  # (frame, row, column), as the retina saw it, as far as that is known
    counts: np.ndarray  # (frame, cell)
    #: Which counts a model answers for. It leaves out gaps, and frames whose past is not there.
    valid: np.ndarray
    number: int
    #: Its place among those that a model is fitted to.
    recording: int = 0


def shifted(frames: np.ndarray, shifts_px: np.ndarray) -> np.ndarray:
    """Move each frame down and right by whole pixels. What leaves one edge enters at the other."""
    rows, columns = (
        (np.arange(side) - shifts_px[:, axis, None]) % side
        for axis, side in enumerate(frames.shape[1:])
    )
    return np.asarray(
        frames[np.arange(len(frames))[:, None, None], rows[..., None], columns[:, None]]
    )


def save_trial(
    folder: Path, number: int, frames: np.ndarray, counts: np.ndarray, recorded: np.ndarray
) -> None:
    arrays = {"frames": frames, "counts": counts.astype(np.uint16), "recorded": recorded}
    storage.save_arrays(chunk_path(folder, number), arrays)


class Recording:
    """`gaze_px` has the eye's row and column in each frame of each trial, to be corrected for."""

    def __init__(self, folder: Path, gaze_px: Sequence[np.ndarray] | None = None) -> None:
        self.folder, self.layout, self.gaze_px = folder, Layout.open(folder), gaze_px
        self.splits = split_sources(self.layout.trials, 0)

    def numbers(self, split: Split) -> list[int]:
        return list(np.flatnonzero(self.splits == split).tolist())

    def responses(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """A trial's counts, and which of them are valid."""
        stored = storage.load_arrays(chunk_path(self.folder, number), "counts", "recorded")
        stored["recorded"][: self.layout.lags - 1] = False
        return stored["counts"].astype(np.float32), stored["recorded"]

    def trial(self, number: int) -> RecordedTrial:
        frames = storage.load_arrays(chunk_path(self.folder, number), "frames")["frames"]
        if self.gaze_px is not None:
            frames = shifted(frames, -self.gaze_px[number])
        contrast = (frames.astype(np.float32) - self.layout.grey) / self.layout.spread
        return RecordedTrial(
            np.nan_to_num(contrast, posinf=0, neginf=0), *self.responses(number), number
        )

    @cached_property
    def tallies(self) -> tuple[np.ndarray, np.ndarray]:
        """Spikes and valid frames, each shaped (trial, cell)."""
        responses = map(self.responses, range(self.layout.trials))
        sums = [((counts * valid).sum(0), valid.sum(0)) for counts, valid in responses]
        spikes, frames = np.array(sums, np.float32).swapaxes(0, 1)
        return spikes, frames


class RecordedTrials:
    """One split of some recordings, as batches for the training loop."""

    def __init__(self, recordings: Sequence[Recording], split: Split = Split.TRAINING) -> None:
        self._recordings = recordings
        self._places = [
            (index, number)
            for index, each in enumerate(recordings)
            for number in each.numbers(split)
        ]
        self.count = len(self._places)

    def _read(self, place: int) -> RecordedTrial:
        index, number = self._places[place]
        return self._recordings[index].trial(number)._replace(recording=index)

    def chunks(self) -> Iterator[list[RecordedTrial]]:
        return ([self._read(place)] for place in range(self.count))

    def size_of(self, batch: list[RecordedTrial]) -> int:
        return len(batch)

    def shuffled(self, size: int, rng: np.random.Generator) -> Iterator[list[RecordedTrial]]:
        order = rng.permutation(self.count)
        for start in range(0, self.count, size):
            yield [self._read(place) for place in order[start : start + size]]
