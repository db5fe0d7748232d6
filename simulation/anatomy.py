"""Where a setup's cells, columns and LEDs lie."""

import math

import numpy as np
from scipy.spatial import KDTree

from simulation.maps import Grid
from simulation.setups import Setup

_PIXEL_UM = 30.0


def orientation_map(setup: Setup) -> tuple[np.ndarray, Grid]:
    """In degrees over the sheet: the nearest cell's. It is NaN if no cell has an orientation."""
    cortex, count = setup.cortex, math.ceil(setup.spec.sheet_um / _PIXEL_UM)
    grid = Grid(count, setup.spec.sheet_um / count)
    if not len(tuned := np.flatnonzero(~np.isnan(cortex.orientation_rad))):
        return np.full(grid.shape, np.nan, np.float32), grid
    cells = KDTree(np.stack([cortex.x_um[tuned], cortex.y_um[tuned]], -1))
    _, nearest = cells.query(np.stack(grid.centres_um(), -1))
    return np.degrees(cortex.orientation_rad[tuned[nearest]]) % 180, grid


def cell_table(setup: Setup) -> dict[str, np.ndarray]:
    """A column for each fact, and a row for each cell."""
    cortex = setup.cortex
    names = np.repeat(list(cortex.population), [each.count for each in cortex.populations])
    places = ("x_um", "y_um", "depth_um", "orientation_rad")
    return {
        "population": names,
        **{name: np.array(getattr(cortex, name)) for name in places},
        "has_opsin": np.isin(names, setup.spec.opsin_populations),
    }


def anatomy_arrays(setup: Setup) -> dict[str, np.ndarray]:
    (orientation_deg, grid), leds = orientation_map(setup), setup.spec.leds.centres_um()
    return {
        "orientation_deg": orientation_deg,
        "orientation_pixel_um": np.array(grid.pitch_um),
        **{f"cell_{name}": column for name, column in cell_table(setup).items()},
        **dict(zip(("led_x_um", "led_y_um"), leds, strict=True)),
    }
