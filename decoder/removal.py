"""The error removed: how much nearer a light comes to its own target than chance does."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

import numpy as np

from decoder.estimates import Estimate, estimate
from decoder.scale import on_scale
from decoder.target_kinds import Scale
from simulation.maps import Grid


@dataclass
class _Sums:
    """Of one target's trials, on one scale."""

    target: np.ndarray
    evoked: np.ndarray
    evoked_square: float = 0.0
    trials: int = 0


def _error_removed(sums: Collection[_Sums]) -> Estimate | None:
    """1 - error / chance, where chance is the lower error of two mismatches: each target against
    the other targets, and against the maps evoked for them."""
    targets = np.array([own.target for own in sums])
    evoked = np.array([own.evoked / own.trials for own in sums])
    evoked_squares = np.array([own.evoked_square / own.trials for own in sums])
    squares = np.square(targets).sum(1)
    errors = (squares + evoked_squares - 2 * (targets * evoked).sum(1)) / targets.shape[1]

    def against_others(maps: np.ndarray, map_squares: np.ndarray) -> np.ndarray:
        # Expanding the square makes all pairs cost no more than one pass over the set.
        products = (targets * (maps.sum(0) - maps)).sum(1)
        others = (map_squares.sum() - map_squares - 2 * products) / (len(sums) - 1)
        return np.asarray((squares + others) / targets.shape[1])

    chance = min(
        against_others(targets, squares), against_others(evoked, evoked_squares), key=np.mean
    )
    if chance.mean() < 1e-9:  # the targets are all alike
        return None
    # The ratio of means, linearised, so that each target contributes one value.
    ratio = errors.mean() / chance.mean()
    return estimate(1 - ratio - (errors - ratio * chance) / chance.mean())


class Removal:
    """The running error removed by one condition over a set of targets, on both scales."""

    def __init__(self, grid: Grid, *, comparable: bool = True) -> None:
        """Targets that cover different bins are not `comparable`, and have no level of chance."""
        self._grid, self._comparable = grid, comparable
        self._sums: dict[Scale, dict[int, _Sums]] = {scale: {} for scale in get_args(Scale)}

    def add(
        self, index: int, target_hz: np.ndarray, evoked_hz: np.ndarray, region: np.ndarray | None
    ) -> None:
        """Count a stack of trials of target `index`."""
        inside = np.ones(self._grid.shape, bool) if region is None else region
        for scale, sums in self._sums.items():
            target, evoked = (
                on_scale(maps_hz * inside, self._grid, scale)[..., inside].astype(float)
                for maps_hz in (target_hz, evoked_hz)
            )
            own = sums.setdefault(index, _Sums(target, np.zeros_like(target)))
            own.evoked += evoked.sum(0)
            own.evoked_square += float(np.square(evoked).sum())
            own.trials += len(evoked)

    def by_scale(self) -> dict[Scale, Estimate | None]:
        return {
            scale: _error_removed(sums.values()) if self._comparable and len(sums) > 1 else None
            for scale, sums in self._sums.items()
        }
