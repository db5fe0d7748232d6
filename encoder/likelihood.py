"""The masked Poisson likelihood per spike, above a baseline that only drifts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn
from torch.nn import functional

from encoder.recordings import RecordedTrial, RecordedTrials, Recording
from learning.datasets import Split
from learning.training import Lesson

_DRIFT_TRIALS = 40
#: A cell with fewer spikes than this counts for less than a whole cell.
_FEW_SPIKES = 100
_LEAST_RATE = 1e-6


class CellModel(nn.Module, ABC):
    """Of the cells of some recordings."""

    @abstractmethod
    def drive(self, contrast: Tensor, recording: int) -> Tensor:
        """Shaped (frame, cell), after any axis of rival models."""

    @abstractmethod
    def penalty(self, recording: int) -> Tensor: ...


def inverse_softplus(rates: Tensor) -> Tensor:
    return rates + torch.log(-torch.expm1(-rates))


def drift(recording: Recording) -> np.ndarray:
    """Each cell's drive in each trial, were it blind. Only training trials have a say."""
    spikes, frames = (
        each * (recording.splits == Split.TRAINING)[:, None] for each in recording.tallies
    )
    overall = (spikes.sum(0) + 0.5) / (frames.sum(0) + 1)
    near_spikes, near_frames = (
        gaussian_filter1d(each, _DRIFT_TRIALS, 0) for each in (spikes, frames)
    )
    rate = (near_spikes + overall) / (near_frames + 1)
    return inverse_softplus(torch.from_numpy(rate)).float().numpy()


def log_likelihood(drive: Tensor, counts: Tensor) -> Tensor:
    rates = functional.softplus(drive) + _LEAST_RATE
    return counts * rates.log() - rates


class PerSpike(Lesson[list[RecordedTrial]]):
    """Every cell counts alike, however much it fires and however long it was recorded."""

    def __init__(self, model: CellModel, recordings: Sequence[Recording], device: str) -> None:
        super().__init__(model, device)
        self.model, self.recordings = model, recordings
        self.drifts = [self.tensor(drift(recording)) for recording in recordings]
        trials, cells = (
            RecordedTrials(recordings).count,
            sum(each.layout.cells for each in recordings),
        )
        spikes = (each.tallies[0][each.numbers(Split.TRAINING)].sum(0) for each in recordings)
        self._weights = [
            self.tensor(trials / cells / np.maximum(own, _FEW_SPIKES)) for own in spikes
        ]

    def gained(self, trial: RecordedTrial) -> Tensor:
        """Each cell's log-likelihood above the baseline's, in nats."""
        blind, counts = self.drifts[trial.recording][trial.number], self.tensor(trial.counts)
        drive = self.model.drive(self.tensor(trial.contrast), trial.recording)
        gained = log_likelihood(drive + blind, counts) - log_likelihood(blind, counts)
        return (gained * self.tensor(trial.valid)).sum(-2)

    def scores(self, trials: list[RecordedTrial], rng: np.random.Generator) -> dict[str, Tensor]:
        gain = torch.stack(
            [(self.gained(t) @ self._weights[t.recording]).mean() for t in trials]
        ).mean()
        penalty = torch.stack([self.model.penalty(trial.recording) for trial in trials]).mean()
        return {"loss": penalty - gain, "gain": gain}

    @torch.no_grad()
    def gains(self, split: Split) -> np.ndarray:
        """Nats per spike, for all recordings' cells in turn. A cell with no spike has NaN."""
        self.model.eval()
        gains = []
        for index, recording in enumerate(self.recordings):
            numbers = recording.numbers(split)
            total = sum(self.gained(recording.trial(n)._replace(recording=index)) for n in numbers)
            spikes = recording.tallies[0][numbers].sum(0)
            gains.append(torch.as_tensor(total).cpu().numpy() / np.where(spikes, spikes, np.nan))
        return np.concatenate(gains, -1).astype(np.float32)
