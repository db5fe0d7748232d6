"""Where each cell looks, for recordings that do not say."""

import numpy as np
from scipy.ndimage import gaussian_filter

from encoder.recordings import Recording
from learning.datasets import Split

_MOST_TRIALS = 150
_SMOOTHING_PX = 1.5


def locate(recording: Recording) -> np.ndarray:
    """The pixels whose contrast, or for a complex cell its square, best go with the spikes."""
    layout = recording.layout
    lags = np.arange(layout.lags * 2 // 3)
    sums = np.zeros((2, len(lags), layout.cells, np.prod(layout.frame_shape)), np.float32)
    for trial in map(recording.trial, recording.numbers(Split.TRAINING)[:_MOST_TRIALS]):
        mean = (trial.counts * trial.valid).sum(0) / np.maximum(trial.valid.sum(0), 1)
        surplus = ((trial.counts - mean) * trial.valid).astype(np.float32).T
        pixels = trial.contrast.reshape(len(trial.contrast), -1)
        shown = np.stack([pixels, pixels**2])
        shown -= shown.mean(1, keepdims=True)
        for lag in lags:
            sums[:, lag] += surplus[:, lag:] @ shown[:, : len(pixels) - lag]
    scores = sums / (sums.std((1, 3), keepdims=True) + 1e-9)
    # Noise gives each square a mean of 1. Squaring what is left favours the few lags that matter.
    power = (scores**2).reshape(-1, layout.cells, *layout.frame_shape)
    evidence = (
        gaussian_filter(power - 1, _SMOOTHING_PX, mode="constant", axes=(2, 3)).clip(0) ** 2
    ).sum(0)
    best = evidence.reshape(layout.cells, -1).argmax(1)
    return np.stack(np.unravel_index(best, layout.frame_shape), -1).astype(np.float32)
