"""The linear map from an LED pattern to the flux at each cell.

It follows Mozaik: a cell is moved under its nearest emitter, its depth is rounded to 10 µm, and
the light is cut to a square. Unlike Mozaik, a cell beyond the array is not moved to its edge.
"""

import numpy as np
from scipy.sparse import csr_array

from simulation.compiled import kernel
from simulation.maps import Grid
from simulation.prosthesis.spread import EMITTER_UM, SOURCE_FLUX, LightTable
from simulation.spec import Emitter

DEPTH_STEP_UM = 10.0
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
