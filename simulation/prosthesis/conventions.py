"""Light under Mozaik's convention, which the thesis used. Past a pitch of 10 µm, it gains light.

A cell is moved under its nearest emitter, and the light is cut to a square. Unlike in Mozaik, a
cell beyond the array is not moved to its edge.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from simulation.compiled import kernel
from simulation.maps import Grid
from simulation.prosthesis.optics import DEPTH_STEP_UM, Optics
from simulation.prosthesis.spread import EMITTER_UM, SOURCE_FLUX, LightTable
from simulation.spec import SetupSpec
from simulation.spec_checks import Emitter

_LEFT_OUT = 0.01  # of the light along one half-axis


def _footprint(light: LightTable, depth_um: float, spacing_um: float) -> np.ndarray:
    """The light that a cell gets from the square of emitters around it."""
    offsets_um = np.arange(0, light.radius_um[-1] + 1e-9, spacing_um)
    line = light.at(depth_um, offsets_um)
    half = int(np.argmax(line.sum() - np.cumsum(line) < _LEFT_OUT * line.sum()))
    axis_um = np.arange(-half, half + 1) * spacing_um
    return light.at(depth_um, np.hypot(axis_um[:, None], axis_um))


@kernel
def _rows(
    footprint: np.ndarray, rows: np.ndarray, columns: np.ndarray, per_led: int, leds: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For cells under the given emitters: how many LEDs reach each, which, and how strongly."""
    half = len(footprint) // 2
    most = len(rows) * min(2 * half // per_led + 2, leds) ** 2
    lengths = np.zeros(len(rows), np.int64)
    indices, values = np.empty(most, np.int32), np.empty(most, np.float32)
    end = 0
    for cell in range(len(rows)):
        top, left = rows[cell] - half, columns[cell] - half
        for row in range(max(top // per_led, 0), min((top + 2 * half) // per_led + 1, leds)):
            for column in range(
                max(left // per_led, 0), min((left + 2 * half) // per_led + 1, leds)
            ):
                y, x = row * per_led - top, column * per_led - left
                values[end] = footprint[max(y, 0) : y + per_led, max(x, 0) : x + per_led].sum()
                indices[end] = row * leds + column
                end += 1
                lengths[cell] += 1
    return lengths, indices[:end], values[:end]


def _spread(light: LightTable, leds: Grid, per_led: int, positions_um: np.ndarray) -> csr_array:
    emitters = Grid(leds.count * per_led, leds.pitch_um / per_led)
    rows, columns = emitters.locate(positions_um[0], positions_um[1])
    depths_um = np.rint(positions_um[2] / DEPTH_STEP_UM) * DEPTH_STEP_UM
    groups, parts = [], []
    for depth_um in np.unique(depths_um[~np.isnan(depths_um)]):
        cells = np.flatnonzero(depths_um == depth_um)
        footprint = _footprint(light, depth_um, emitters.pitch_um)
        parts.append(_rows(footprint, rows[cells], columns[cells], per_led, leds.count))
        groups.append(cells)
    lengths, indices, values = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    owners = np.repeat(np.concatenate(groups).astype(np.int32), lengths)
    return csr_array((values, (owners, indices)), shape=(len(rows), leds.count**2))


def emitters_per_led(leds: Grid, emitter: Emitter) -> int:
    """Along one side."""
    return max(1, round(leds.pitch_um / EMITTER_UM)) if emitter == "tile" else 1


def tile_gain(light: LightTable, leds: Grid, positions_um: np.ndarray) -> float:
    """What dims a tile's emitters, so that the median cell gets as much light as from points."""
    under = (leds.bin_of(positions_um[0], positions_um[1]) >= 0) & ~np.isnan(positions_um[2])
    point, tile = (
        np.median(_spread(light, leds, per_led, positions_um).sum(axis=1)[under])
        for per_led in (1, emitters_per_led(leds, "tile"))
    )
    return float(point / tile)


def flux_matrix(
    light: LightTable, leds: Grid, emitter: Emitter, positions_um: np.ndarray
) -> csr_array:
    """Photons/s/cm² at each cell from each LED at intensity 1.

    `positions_um` is (x, y, depth) by cell. A cell whose depth is NaN gets no light.
    """
    matrix = _spread(light, leds, emitters_per_led(leds, emitter), positions_um)
    if emitter == "tile":
        matrix.data *= tile_gain(light, leds, positions_um)
    matrix.data *= SOURCE_FLUX
    return matrix


@dataclass(frozen=True, eq=False)
class ConventionalOptics(Optics):
    #: Shaped (cell, LED).
    matrix: csr_array

    @classmethod
    def of(cls, light: LightTable, spec: SetupSpec, positions_um: np.ndarray) -> Self:
        matrix = flux_matrix(light, spec.leds, spec.emitter, positions_um)
        matrix.data *= spec.max_intensity
        return cls(matrix)

    def shining_um2(self, light: LightTable, spec: SetupSpec, positions_um: np.ndarray) -> float:
        """The area that would emit as much as one LED does. One cell shows a tile's gain."""
        if spec.emitter == "point":
            return EMITTER_UM**2
        per_led, flux = emitters_per_led(spec.leds, spec.emitter), self.matrix.sum(axis=1)
        cell = int(flux.argmax())
        undimmed = _spread(light, spec.leds, per_led, positions_um[:, [cell]]).sum()
        gain = flux[cell] / (undimmed * SOURCE_FLUX * spec.max_intensity)
        return float(gain * (per_led * EMITTER_UM) ** 2)

    @property
    def cell_count(self) -> int:
        return int(self.matrix.shape[0])

    def _as_patterns(self, values: np.ndarray) -> np.ndarray:
        side = math.isqrt(self.matrix.shape[1])
        return values.reshape(-1, side, side)

    def flux(self, patterns: np.ndarray) -> np.ndarray:
        flat = patterns.astype(np.float32, copy=False).reshape(len(patterns), -1)
        return np.ascontiguousarray((self.matrix @ flat.T).T)

    def transposed(self, values: np.ndarray) -> np.ndarray:
        return self._as_patterns(np.ascontiguousarray(values @ self.matrix))

    def brightest(self) -> np.ndarray:
        return np.asarray(self._as_patterns(self.matrix.max(axis=0).toarray())[0])

    def of_cells(self, cells: np.ndarray) -> Self:
        return type(self)(self.matrix[cells])

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self.matrix, name) for name in ("data", "indices", "indptr")}

    @classmethod
    def restore(cls, arrays: dict[str, np.ndarray], led_count: int) -> Self:
        parts = arrays["data"], arrays["indices"], arrays["indptr"]
        return cls(csr_array(parts, shape=(len(parts[2]) - 1, led_count**2)))
