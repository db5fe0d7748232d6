"""Scores of evoked maps against their targets, trial by trial and over a set."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
import torch
from pytorch_msssim import ssim
from scipy.special import stdtrit

from decoder.scale import SSIM_WINDOW, log_mse, log_scale, on_scale
from decoder.target_kinds import Scale
from simulation.maps import Grid

METRICS = ("mse", "one_minus_ssim", "column_rmse_hz", "column_correlation")


class Estimate(TypedDict):
    mean: float
    ci95: tuple[float, float] | None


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


def estimate(values: np.ndarray) -> Estimate:
    """The mean of independent values, with Student's 95% interval if there are several."""
    mean, count = float(np.mean(values)), len(values)
    if count < 2:
        return {"mean": mean, "ci95": None}
    margin = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count))
    return {"mean": mean, "ci95": (mean - margin, mean + margin)}


@dataclass
class _TargetTally:
    #: These are on the tally's scale.
    target: np.ndarray
    evoked_sum: np.ndarray
    evoked_square_sum: float = 0.0
    scores: list[list[float]] = field(default_factory=list)


class Tally:
    """Running scores of one condition, such as a decoder or a control, over a set of targets."""

    def __init__(self, grid: Grid, scale: Scale = "bins", *, comparable: bool = True) -> None:
        """`scale` is that of the error removed.

        Targets that cover different bins are not `comparable`, and have no level of chance.
        """
        self._targets: dict[int, _TargetTally] = {}
        self._grid, self._scale, self._comparable = grid, scale, comparable

    def add(
        self,
        index: int,
        target_hz: np.ndarray,
        evoked_hz: np.ndarray,
        scores: Mapping[str, np.ndarray],
        region: np.ndarray | None = None,
    ) -> None:
        """Count trials of target `index`, with their scores from `score_trials`."""
        inside = np.ones(self._grid.shape, bool) if region is None else region

        def scaled(maps_hz: np.ndarray) -> np.ndarray:
            return on_scale(maps_hz * inside, self._grid, self._scale)[..., inside].astype(float)

        if index not in self._targets:
            self._targets[index] = _TargetTally(scaled(target_hz), np.zeros(inside.sum()))
        tally, evoked = self._targets[index], scaled(evoked_hz)
        tally.evoked_sum += evoked.sum(0)
        tally.evoked_square_sum += float(np.square(evoked).sum())
        tally.scores += np.stack([scores[name] for name in METRICS], 1).tolist()

    def of_target(self, index: int) -> dict[str, Any]:
        """Intervals are over that target's trials."""
        scores = np.array(self._targets[index].scores)
        return {**dict(zip(METRICS, map(estimate, scores.T), strict=True)), "trials": len(scores)}

    def summary(self) -> dict[str, Any]:
        """Intervals are over targets, or over trials for a lone target."""
        tallies = self._targets.values()
        if len(tallies) == 1:
            return {
                **self.of_target(next(iter(self._targets))),
                "error_removed": None,
                "targets": 1,
            }
        means = np.array([np.mean(tally.scores, 0) for tally in tallies])
        return {
            **dict(zip(METRICS, map(estimate, means.T), strict=True)),
            "trials": sum(len(tally.scores) for tally in tallies),
            "error_removed": self._error_removed(),
            "targets": len(tallies),
        }

    def _error_removed(self) -> Estimate | None:
        """1 - MSE / chance, where chance is the lower MSE of two mismatches: each target against
        the other targets, and against the maps evoked for them."""
        if not self._comparable:
            return None
        tallies = list(self._targets.values())
        targets = np.array([tally.target for tally in tallies])
        evoked = np.array([tally.evoked_sum / len(tally.scores) for tally in tallies])
        evoked_squares = np.array(
            [tally.evoked_square_sum / len(tally.scores) for tally in tallies]
        )
        squares = np.square(targets).sum(1)
        errors = (squares + evoked_squares - 2 * (targets * evoked).sum(1)) / targets.shape[1]

        def against_others(maps: np.ndarray, map_squares: np.ndarray) -> np.ndarray:
            # Expanding the square makes all pairs cost no more than one pass over the set.
            products = (targets * (maps.sum(0) - maps)).sum(1)
            others = (map_squares.sum() - map_squares - 2 * products) / (len(tallies) - 1)
            return np.asarray((squares + others) / targets.shape[1])

        chance = min(
            against_others(targets, squares), against_others(evoked, evoked_squares), key=np.mean
        )
        if chance.mean() < 1e-9:  # the targets are all alike
            return None
        # The ratio of means, linearised, so that each target contributes one value.
        ratio = errors.mean() / chance.mean()
        return estimate(1 - ratio - (errors - ratio * chance) / chance.mean())
