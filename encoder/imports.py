"""A lab's own recording, from an array of stimulus frames and one of spike counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from encoder.recordings import MEMORY_MS, Layout, save_trial
from simulation.errors import InputError

#: It maps a file anew at each call, so that the pages that were read can be let go.
Loader = Callable[[], np.ndarray]
MOST_CELLS, MOST_PIXELS, FEWEST_TRIALS = 2000, 128 * 128, 10
_LEAST_SIDE, _MOST_TRIAL_FRAMES, _MOST_SPIKES = 8, 1000, 1000


@dataclass(frozen=True)
class Description:
    """What the arrays do not say."""

    frame_ms: float = 1000 / 60
    #: Whole trials are held out. A recording without trials is cut into pieces of this length.
    trial_frames: int = 240
    #: 0, if it is unknown. Only recordings that agree on it can share a core.
    pixel_deg: float = 0.0
    primate: bool = False

    def check(self) -> None:
        if not 4 <= self.frame_ms <= 50:
            raise InputError(f"A frame lasts from 4 to 50 ms, not {self.frame_ms:g}.")
        if not 2 * MEMORY_MS / self.frame_ms <= self.trial_frames <= _MOST_TRIAL_FRAMES:
            raise InputError(
                f"A trial lasts at least {2 * MEMORY_MS} ms, and at most "
                f"{_MOST_TRIAL_FRAMES} frames."
            )
        if not 0 <= self.pixel_deg <= 10:
            raise InputError("A pixel spans up to 10 degrees. Give 0 if its size is unknown.")


def _in_time_order(frames: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As (frame, row, column) and (frame, cell). MATLAB's users often put time last."""
    counts = counts[:, None] if counts.ndim == 1 else counts
    frames = frames.squeeze()
    if frames.ndim not in (2, 3) or counts.ndim != 2 or not (frames.size and counts.size):
        raise InputError(
            f"The arrays are shaped {frames.shape} and {counts.shape}. Frames are "
            "(frame, row, "
            "column), or (frame, bar), and counts are (frame, cell)."
        )
    lengths = {frames.shape[0], frames.shape[-1]} & set(counts.shape)
    if not lengths or (length := max(lengths)) < max(frames.shape):
        raise InputError(
            f"Frames shaped {frames.shape} and counts shaped {counts.shape} differ in length. "
            "Give each cell one count for each frame, and NaN where it was not recorded."
        )
    frames = frames if len(frames) == length else np.moveaxis(frames, -1, 0)
    return frames[:, None] if frames.ndim == 2 else frames, counts if len(
        counts
    ) == length else counts.T


def _check_sizes(frames: np.ndarray, counts: np.ndarray, trial_frames: int) -> None:
    _, rows, columns = frames.shape
    if rows * columns > MOST_PIXELS or min(columns, rows if rows > 1 else columns) < _LEAST_SIDE:
        raise InputError(
            f"The frames are {rows} x {columns}. They need {_LEAST_SIDE} pixels a side, and may "
            f"have {MOST_PIXELS:,} in all: crop them around the receptive fields."
        )
    if counts.shape[1] > MOST_CELLS:
        raise InputError(f"There are {counts.shape[1]:,} cells. The most is {MOST_CELLS:,}.")
    if len(frames) < FEWEST_TRIALS * trial_frames:
        raise InputError(
            f"{len(frames):,} frames make fewer than {FEWEST_TRIALS} trials of {trial_frames}, "
            "too few to hold some out."
        )


def _spikes(counts: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
    """The counts, and which were recorded."""
    recorded = ~np.isnan(counts) & (counts != -1)
    counts = np.where(recorded, counts, 0)
    if len(bad := np.argwhere((counts < 0) | (counts > _MOST_SPIKES) | (counts != counts.round()))):
        frame, cell = bad[0]
        raise InputError(
            f"Cell {cell + 1} has {counts[frame, cell]:g} in frame {first + frame + 1}. Counts are "
            "whole numbers of spikes, not rates, with NaN or -1 for a gap."
        )
    return counts, recorded


def _electrodes(given: np.ndarray | None, cells: int) -> np.ndarray:
    if given is None:
        return np.full(cells, -1)
    if (
        given.size != cells
        or not ((given >= 0) & (given < 2**31) & (given == np.round(given))).all()
    ):
        raise InputError(f"The electrodes are {cells} whole numbers from 0 up, one for each cell.")
    return given.ravel().astype(int)


def import_recording(
    folder: Path,
    frames: Loader,
    counts: Loader,
    description: Description,
    electrodes: np.ndarray | None = None,
) -> tuple[Layout, int, list[str]]:
    """Store it. Return its layout, its number of frames, and notes on how it was read."""
    description.check()
    shown, fired = _in_time_order(frames(), counts())
    _check_sizes(shown, fired, step := description.trial_frames)
    tips = _electrodes(electrodes, cells := fired.shape[1])
    total, frame_shape, lags = len(shown), shown.shape[1:], round(MEMORY_MS / description.frame_ms)
    moments, kept, spikes = np.zeros(3), 0, 0
    origin = None  # sums around the first value keep their precision under a large offset
    for number, first in enumerate(range(0, total, step)):
        pictures, own = (
            array[first : first + step] for array in _in_time_order(frames(), counts())
        )
        own, recorded = _spikes(own.astype(float), first)
        whole = np.isfinite(pictures).all((1, 2))
        recorded &= (np.convolve(~whole, np.ones(lags))[: len(whole)] == 0)[:, None]
        if whole.any():
            origin = float(pictures[whole].flat[0]) if origin is None else origin
            values = pictures[whole].astype(float) - origin
            moments += values.size, values.sum(), np.square(values).sum()
        stored = pictures.astype(np.float32) if pictures.dtype.kind == "f" else pictures
        save_trial(folder, number, stored, own, recorded)
        kept, spikes = kept + recorded.sum(), spikes + (own * recorded).sum()
    if not spikes:
        raise InputError("No spike was recorded outside the gaps.")
    mean, square = moments[1:] / moments[0]
    if not 0 < (spread := math.sqrt(max(square - mean**2, 0))) < 1e30:
        raise InputError("The frames must vary, and fit in 32-bit floats.")
    layout = Layout(
        trials=math.ceil(total / step),
        frame_shape=frame_shape,
        frame_ms=description.frame_ms,
        pixel_deg=description.pixel_deg,
        grey=float(origin + mean),
        spread=spread,
        primate=description.primate,
        places_px=np.full((cells, 2), np.nan, np.float32),
        electrodes=tips,
        populations=np.full(cells, ""),
        orientations_deg=np.full(cells, np.nan),
    )
    layout.save(folder)
    notes = [f"The frames' mean, {layout.grey:.3g}, is taken as grey."]
    if kept < total * cells:
        notes.append(f"{1 - kept / (total * cells):.1%} of the counts are in gaps.")
    return layout, total, notes
