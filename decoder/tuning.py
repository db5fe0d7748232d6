"""How well a map stands for a grating: its tuning curve, selectivity and decoded angle."""

from typing import Any, NamedTuple

import numpy as np

from decoder.estimates import estimate
from simulation.setups import Setup

#: The middles of the tuning curve's classes: a bin's preferred orientation, less the grating's.
OFFSETS_DEG = np.arange(-90, 90, 15)
_NEAR_DEG = 15


def wrapped_deg(angle_deg: np.ndarray | float) -> np.ndarray:
    """To the orientations from -90° to 90°."""
    return np.asarray((np.asarray(angle_deg) + 90) % 180 - 90)


class Tuning(NamedTuple):
    """Of each map in a stack."""

    curve_hz: np.ndarray  # per cell, shaped (map, offset)
    #: (along - across) / (along + across), from the cells within 15° of either.
    selectivity: np.ndarray
    decoded_deg: np.ndarray
    angle_error_deg: np.ndarray


class OrientationReadout:
    """A bin prefers the circular mean of its cells' places in the orientation map."""

    def __init__(self, setup: Setup) -> None:
        cells = setup.mapped_cells[np.isfinite(setup.cortex.orientation_rad[setup.mapped_cells])]
        arrows = np.zeros(setup.spec.map_bins**2, complex)
        np.add.at(arrows, setup.cell_bins[cells], np.exp(2j * setup.cortex.orientation_rad[cells]))
        self._cells = np.bincount(setup.cell_bins[cells], minlength=len(arrows))
        self._preferred_deg = np.degrees(np.angle(arrows)) / 2

    def _used(self, region: np.ndarray | None) -> np.ndarray:
        return np.asarray((self._cells > 0) & (True if region is None else region.ravel() != 0))

    def decoded_deg(self, maps_hz: np.ndarray, region: np.ndarray | None = None) -> np.ndarray:
        """The peak of a cosine fitted to the cells' rates, so commoner columns do not pull it."""
        used = self._used(region)
        twice_rad = 2 * np.radians(self._preferred_deg[used])
        terms = np.stack([np.ones_like(twice_rad), np.cos(twice_rad), np.sin(twice_rad)])
        moments = terms @ maps_hz.reshape(len(maps_hz), -1)[:, used].T
        _, cosine, sine = np.linalg.lstsq(terms * self._cells[used] @ terms.T, moments)[0]
        return np.asarray(np.degrees(np.arctan2(sine, cosine)) / 2 % 180)

    def tuning(
        self, maps_hz: np.ndarray, orientation_deg: float, region: np.ndarray | None = None
    ) -> Tuning:
        offset_deg, used = self._preferred_deg - orientation_deg, self._used(region)

        def per_cell_hz(middles_deg: np.ndarray, half_deg: float) -> np.ndarray:
            apart_deg = wrapped_deg(offset_deg[:, None] - middles_deg)
            members = used[:, None] & (apart_deg >= -half_deg) & (apart_deg < half_deg)
            totals_hz = maps_hz.reshape(len(maps_hz), -1) @ members.astype(float)
            return np.asarray(totals_hz / np.maximum(self._cells @ members, 1))

        along, across = per_cell_hz(np.array([0, 90]), _NEAR_DEG).T
        decoded_deg = self.decoded_deg(maps_hz, region)
        return Tuning(
            per_cell_hz(OFFSETS_DEG, 90 / len(OFFSETS_DEG)),
            (along - across) / np.maximum(along + across, 1e-9),
            decoded_deg,
            np.abs(wrapped_deg(decoded_deg - orientation_deg)),
        )


def summarised(targets: list[list[Tuning]]) -> dict[str, Any]:
    """From each target's stacks. Intervals are over targets, or over trials for a lone target."""
    joined = [Tuning(*map(np.concatenate, zip(*own, strict=True))) for own in targets]
    means = ([part.mean(0) for part in own] for own in joined)
    units = joined[0] if len(joined) == 1 else Tuning(*map(np.array, zip(*means, strict=True)))
    arrow = np.exp(2j * np.radians(joined[0].decoded_deg)).mean()
    return {
        "offsets_deg": OFFSETS_DEG.tolist(),
        "curve_hz": units.curve_hz.mean(0).tolist(),
        "selectivity": estimate(units.selectivity),
        "angle_error_deg": estimate(units.angle_error_deg),
        "decoded_deg": float(np.degrees(np.angle(arrow)) / 2 % 180) if len(joined) == 1 else None,
    }
