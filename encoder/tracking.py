"""Finding where the eye pointed, from the spikes and a model of the cells.

The core is convolutional, so a move of the eye is a move of every cell's readout. Each shift's
likelihood then goes into a hidden Markov model: small steps within a fixation, and free leaps.
"""

from collections.abc import Callable

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter
from torch import Tensor

from encoder.likelihood import PerSpike, log_likelihood
from encoder.network import Encoder
from encoder.recordings import RecordedTrial, Recording

#: Every so many cells take no part, so that their scores owe nothing to their own spikes.
_LEFT_OUT_EVERY = 4
_REACH_PX, _SPREAD_PX, _STEP_PX, _FIXATION_MS = 7, 3.0, 0.45, 400
#: Cells share their noise, so together they know less than their likelihoods' product says.
_TEMPER = 0.35


def left_out(cells: int) -> np.ndarray:
    """Drawn at random, since the order of cells often repeats with their electrodes."""
    return np.asarray(np.random.default_rng(0).permutation(cells) % _LEFT_OUT_EVERY == 0)


def _shifts(side: int) -> np.ndarray:
    return np.arange(-_REACH_PX, _REACH_PX + 1) if side > 1 else np.zeros(1, int)


@torch.no_grad()
def _evidence(lesson: PerSpike, encoder: Encoder, trial: RecordedTrial) -> Tensor:
    """The population's log-likelihood, shaped (frame, shift down, shift right)."""
    readout, used = encoder.readouts[trial.recording], ~left_out(trial.counts.shape[1])
    features = encoder.features(lesson.tensor(trial.contrast))
    drives = torch.einsum("cf,yxtf->cyxt", readout.weights[used], features)
    for axis, side in enumerate(trial.contrast.shape[1:]):
        points = torch.arange(features.shape[axis], device=features.device)
        places = (
            readout.places_px[used, axis, None] + lesson.tensor(_shifts(side))
        ) / readout.stride
        shares = (1 - (places.clamp(0, len(points) - 1)[..., None] - points).abs()).relu()
        drives = torch.einsum("csp,cpqt->cqst", shares, drives)
    rest = readout.bias + lesson.drifts[trial.recording][trial.number]
    counts, valid = (
        lesson.tensor(each.T[used])[:, None, None] for each in (trial.counts, trial.valid)
    )
    return (
        (log_likelihood(drives + rest[used, None, None, None], counts) * valid)
        .sum(0)
        .permute(2, 0, 1)
    )


def _mean_path(evidence: np.ndarray, frame_ms: float) -> np.ndarray:
    """The posterior mean of each frame's shift, by the forward-backward algorithm."""
    grid = np.stack(np.meshgrid(*map(_shifts, evidence.shape[1:]), indexing="ij"), -1)
    prior = np.exp(-(grid**2).sum(-1) / (2 * _SPREAD_PX**2))
    prior, leap = prior / prior.sum(), min(frame_ms / _FIXATION_MS, 1)
    likelihood = np.exp(_TEMPER * (evidence - evidence.max((1, 2), keepdims=True)))
    ahead, belief = [], prior
    for frame in likelihood:
        ahead.append(belief := belief * frame / (belief * frame).sum())
        belief = (1 - leap) * gaussian_filter(belief, _STEP_PX) + leap * prior
    path, behind = [], np.ones_like(prior)
    for frame, belief in zip(likelihood[::-1], ahead[::-1], strict=True):
        path.append(np.tensordot(belief * behind / (belief * behind).sum(), grid))
        behind = behind * frame / (behind * frame).sum()
        behind = (1 - leap) * gaussian_filter(behind, _STEP_PX) + leap * (prior * behind).sum()
    return np.array(path[::-1])


def track(
    lesson: PerSpike, encoder: Encoder, index: int, progress: Callable[[float], None]
) -> list[np.ndarray]:
    """The gaze in each trial of the lesson's recording `index`, in whole pixels around its mean."""
    raw = Recording(lesson.recordings[index].folder)
    power, paths = encoder.core.lgn_filters().detach().square().sum((0, 2, 3)).cpu().numpy(), []
    for number in range(raw.layout.trials):
        evidence = _evidence(lesson, encoder, raw.trial(number)._replace(recording=index))
        # Spikes tell of the frames that were on the screen a moment before.
        late = np.pad(evidence.cpu().numpy().astype(float), ((0, len(power) - 1), (0, 0), (0, 0)))
        early = sliding_window_view(late, len(power), 0) @ (power / power.sum())
        paths.append(_mean_path(early, raw.layout.frame_ms))
        progress((number + 1) / raw.layout.trials)
    centre = np.concatenate(paths).mean(0)
    return [(path - centre).round().astype(np.int8) for path in paths]
