"""Where a setup's cells, columns and LEDs lie."""

import math

import numpy as np
from scipy.spatial import KDTree

from simulation.maps import Grid
from simulation.setups import Setup

_PIXEL_UM = 30.0


def orientation_deg_at(setup: Setup, x_um: np.ndarray, y_um: np.ndarray) -> np.ndarray:
    """The nearest cell's. It is NaN if no cell has an orientation."""
    cortex = setup.cortex
    if not len(tuned := np.flatnonzero(~np.isnan(cortex.orientation_rad))):
        return np.full(x_um.shape, np.nan, np.float32)
    cells = KDTree(np.stack([cortex.x_um[tuned], cortex.y_um[tuned]], -1))
    _, nearest = cells.query(np.stack([x_um, y_um], -1))
    return np.asarray(np.degrees(cortex.orientation_rad[tuned[nearest]]) % 180)


def orientation_map(setup: Setup) -> tuple[np.ndarray, Grid]:
    """In degrees, over the sheet."""
    count = math.ceil(setup.spec.sheet_um / _PIXEL_UM)
    grid = Grid(count, setup.spec.sheet_um / count)
    return orientation_deg_at(setup, *grid.centres_um()), grid


def cell_table(setup: Setup) -> dict[str, np.ndarray]:
    """A column for each fact, and a row for each cell."""
    cortex = setup.cortex
    names = np.repeat(list(cortex.population), [each.count for each in cortex.populations])
    places = ("x_um", "y_um", "depth_um", "orientation_rad")
    expression = np.isin(names, setup.spec.opsin_populations).astype(np.float32)
    expression[: setup.prosthesis.cell_count] *= setup.prosthesis.strengths
    return {
        "population": names,
        **{name: np.array(getattr(cortex, name)) for name in places},
        "has_opsin": expression > 0,
        "expression": expression,
    }


def anatomy_arrays(setup: Setup) -> dict[str, np.ndarray]:
    (orientation_deg, grid), leds = orientation_map(setup), setup.spec.led_centres_um()
    return {
        "convention": np.array(setup.spec.convention),
        "orientation_deg": orientation_deg,
        "orientation_pixel_um": np.array(grid.pitch_um),
        **{f"cell_{name}": column for name, column in cell_table(setup).items()},
        **dict(zip(("led_x_um", "led_y_um"), leds, strict=True)),
    }
