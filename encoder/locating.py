"""Where each cell looks, for recordings that do not say."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.ndimage import gaussian_filter

from encoder.network import Encoder
from encoder.recordings import RecordedTrial, Recording
from learning.datasets import Split

_MOST_TRIALS = 150
_SMOOTHING_PX = 1.5
#: A cell that is found further than this from its place starts afresh.
_ASTRAY_PX = 3.0


def _surpluses(recording: Recording) -> Iterator[tuple[RecordedTrial, np.ndarray]]:
    """Training trials, with their counts above the mean, shaped (cell, frame)."""
    for trial in map(recording.trial, recording.numbers(Split.TRAINING)[:_MOST_TRIALS]):
        mean = (trial.counts * trial.valid).sum(0) / np.maximum(trial.valid.sum(0), 1)
        yield trial, ((trial.counts - mean) * trial.valid).astype(np.float32).T


def _peaks(evidence: np.ndarray) -> np.ndarray:
    """The row and column of the highest value in each cell's map."""
    best = evidence.reshape(len(evidence), -1).argmax(1)
    return np.stack(np.unravel_index(best, evidence.shape[1:]), -1).astype(np.float32)


def locate(recording: Recording) -> np.ndarray:
    """The pixels whose contrast, or for a complex cell its square, best go with the spikes."""
    layout = recording.layout
    lags = np.arange(layout.lags * 2 // 3)
    sums = np.zeros((2, len(lags), layout.cells, np.prod(layout.frame_shape)), np.float32)
    for trial, surplus in _surpluses(recording):
        pixels = trial.contrast.reshape(len(trial.contrast), -1)
        shown = np.stack([pixels, pixels**2])
        shown -= shown.mean(1, keepdims=True)
        for lag in lags:
            sums[:, lag] += surplus[:, lag:] @ shown[:, : len(pixels) - lag]
    scores = sums / (sums.std((1, 3), keepdims=True) + 1e-9)
    # Noise gives each square a mean of 1. Squaring what is left favours the few lags that matter.
    power = (scores**2).reshape(-1, layout.cells, *layout.frame_shape)
    smooth = gaussian_filter(power - 1, _SMOOTHING_PX, mode="constant", axes=(2, 3))
    return _peaks((smooth.clip(0) ** 2).sum(0))


@torch.no_grad()
def relocate(encoder: Encoder, index: int, recording: Recording) -> None:
    """Once the core has learned, its features find faint and complex cells that pixels miss."""
    readout = encoder.readouts[index]
    device = readout.bias.device
    sums, squares = torch.zeros(1, device=device), torch.zeros(1, device=device)
    for trial, surplus in _surpluses(recording):
        features = encoder.features(torch.from_numpy(trial.contrast).to(device))
        flat = (features - features.mean(2, keepdim=True)).movedim(2, 0).flatten(1)
        sums = (torch.from_numpy(surplus).to(device) @ flat).add_(sums)
        squares = squares + flat.square().sum(0)
    scores = (sums / (squares + 1e-9).sqrt()).view(len(sums), *features.shape[:2], -1)
    evidence = (scores * readout.signs).relu_().square_().square_().sum(-1).cpu().numpy()
    smooth = gaussian_filter(evidence, _SMOOTHING_PX / readout.stride, mode="constant", axes=(1, 2))
    readout.move(torch.from_numpy(_peaks(smooth) * readout.stride).to(device), _ASTRAY_PX)
