"""Scores of evoked maps against their targets, trial by trial and over a set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from pytorch_msssim import ssim

from decoder.estimates import estimate
from decoder.removal import Removal
from decoder.scale import SSIM_WINDOW, log_mse, log_scale
from decoder.target_kinds import Scale
from simulation.maps import Grid

METRICS = ("mse", "one_minus_ssim", "column_rmse_hz", "column_correlation")


def region_box(region: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns around a region, widened if need be to hold a window of SSIM."""

    def span(used: np.ndarray) -> slice:
        first, last = np.flatnonzero(used)[[0, -1]]
        start = min(first, len(used) - SSIM_WINDOW)
        return slice(start, max(last + 1, start + SSIM_WINDOW))

    return span(region.sum(1)), span(region.sum(0))


def score_trials(
    target_hz: np.ndarray,
    evoked_hz: np.ndarray,
    grid: Grid,
    mean_map_hz: np.ndarray,
    region: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Each of `METRICS`, for each map in the stack `evoked_hz`.

    With a region, the maps are blanked outside it, and only it is averaged over.
    """
    inside = np.ones(grid.shape, bool) if region is None else region
    target_hz, evoked_hz, mean_map_hz = target_hz * inside, evoked_hz * inside, mean_map_hz * inside
    rows, columns = region_box(inside)
    evoked = torch.from_numpy(log_scale(evoked_hz[:, None, rows, columns])).float()
    target = torch.from_numpy(log_scale(target_hz[rows, columns])).float().expand_as(evoked)
    wanted = grid.blur(target_hz - mean_map_hz)[inside]
    got = grid.blur(evoked_hz - mean_map_hz)[:, inside]
    rmse_hz = np.sqrt(np.square(got - wanted).mean(1))
    wanted, got = wanted - wanted.mean(), got - got.mean(1, keepdims=True)
    values = (
        log_mse(target_hz, evoked_hz) / inside.mean(),
        1 - ssim(target, evoked, data_range=1, size_average=False).numpy(),
        rmse_hz,
        (wanted * got).mean(1) / np.maximum(wanted.std() * got.std(1), 1e-9),
    )
    return dict(zip(METRICS, values, strict=True))


class Tally:
    """Running scores of one condition, such as a decoder or a control, over a set of targets."""

    def __init__(self, grid: Grid, scale: Scale = "bins", *, comparable: bool = True) -> None:
        """`scale` is that of the leading error removed. For `comparable`, see `Removal`."""
        self._scores: dict[int, list[list[float]]] = {}
        self._scale, self._removal = scale, Removal(grid, comparable=comparable)

    def add(
        self,
        index: int,
        target_hz: np.ndarray,
        evoked_hz: np.ndarray,
        scores: Mapping[str, np.ndarray],
        region: np.ndarray | None = None,
    ) -> None:
        """Count trials of target `index`, with their scores from `score_trials`."""
        self._removal.add(index, target_hz, evoked_hz, region)
        self._scores.setdefault(index, []).extend(
            np.stack([scores[name] for name in METRICS], 1).tolist()
        )

    def of_target(self, index: int) -> dict[str, Any]:
        """Intervals are over that target's trials."""
        scores = np.array(self._scores[index])
        return {**dict(zip(METRICS, map(estimate, scores.T), strict=True)), "trials": len(scores)}

    def summary(self) -> dict[str, Any]:
        """Intervals are over targets, or over trials for a lone target."""
        own = list(self._scores.values())
        values = np.array(own[0] if len(own) == 1 else [np.mean(each, 0) for each in own])
        removed = self._removal.by_scale()
        return {
            **dict(zip(METRICS, map(estimate, values.T), strict=True)),
            "trials": sum(map(len, own)),
            "targets": len(own),
            "error_removed": removed[self._scale],
            "error_removed_by_scale": removed,
        }
