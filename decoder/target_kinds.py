"""What a target is. Its kind picks the decoder's objective, and the score that leads."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from scipy.ndimage import grey_closing

TargetKind = Literal["trial", "mean", "prediction"]
#: Where maps are compared: bin by bin on the log scale, or in Hz at the scale of columns.
Scale = Literal["bins", "columns"]

TARGET_KINDS: dict[TargetKind, str] = {
    "trial": "One trial",
    "mean": "A mean of trials, or a drawing",
    "prediction": "A prediction for each cell",
}
#: In spikes: below the first a bin is silent, and below the second it cannot be a whole count.
_SILENT, _PARTIAL = 0.1, 0.75
#: The share of bins that is more than a stray few.
_SOME = 0.05
_FEWEST_COUNTS = 5


def scale_of(kinds: Iterable[str]) -> Scale:
    """Only a single trial says which cells should fire. Bin by bin, others rank backwards."""
    return "bins" if set(kinds) == {"trial"} else "columns"


def _is_trial(spikes: np.ndarray, inside: np.ndarray) -> bool:
    """It has no parts of a spike, but whole counts, or holes: silent bins amid firing ones.

    Closing a map fills its holes, and leaves the edges of a drawing in place.
    """
    if not len(active := spikes[inside & (grey_closing(spikes, (3, 3)) >= _SILENT)]):
        return False
    if np.mean((active >= _SILENT) & (active < _PARTIAL)) > _SOME:
        return False
    counts = active.round()
    is_whole = np.abs(active - counts).max() < 0.02 and len(np.unique(counts)) >= _FEWEST_COUNTS
    return bool(is_whole or np.mean(active < _SILENT) > 2 * _SOME)


def likely_kind(
    rates_hz: np.ndarray,
    trial_ms: float,
    region: np.ndarray | None = None,
    occupied_bins: np.ndarray | None = None,
) -> TargetKind:
    """For a map whose kind nobody has stated.

    A prediction shows only against the cortex: it has a rate for just the bins with a cell.
    """
    inside = np.ones(rates_hz.shape, bool) if region is None else region != 0
    if _is_trial(rates_hz * inside * trial_ms / 1000, inside):
        return "trial"
    if occupied_bins is None or (occupied := occupied_bins[inside]).all():
        return "mean"
    return "prediction" if np.array_equal(rates_hz[inside] > 0, occupied) else "mean"
