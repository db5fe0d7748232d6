"""Sample targets, computed for a setup."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from simulation import pictures
from simulation.engines.base import Engine
from simulation.maps import Grid
from simulation.setups import Setup
from simulation.spec import MAPPED
from simulation.vision.eye import Eye
from simulation.vision.films import Film, Grating, Scene

_REST_HZ, _PEAK_HZ = 2.0, 25.0
#: How many trials of vision a target averages, unless the user says.
SEEN_TRIALS = 8


class Sample(NamedTuple):
    name: str
    rates_hz: np.ndarray
    #: The pattern that evoked the map in one trial, if one did.
    pattern: np.ndarray | None = None
    #: What the eye saw, if that made the map.
    seen: Scene | None = None


def _unit_axes(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    x_um, y_um = grid.centres_um()
    return 2 * x_um / grid.side_um, 2 * y_um / grid.side_um


def letter_f(grid: Grid) -> np.ndarray:
    """An F of ones, up and to the left of the centre. Any flip or turn of it is evident."""
    x, y = _unit_axes(grid)
    strokes = ((-0.7, -0.42, -0.5, 0.8), (-0.7, 0.25, 0.52, 0.8), (-0.7, 0.02, 0.02, 0.28))
    inside = [
        (x > left) & (x < right) & (y > bottom) & (y < top) for left, right, bottom, top in strokes
    ]
    return np.asarray(np.any(inside, axis=0), np.float32)


def _spots(grid: Grid) -> np.ndarray:
    x, y = _unit_axes(grid)
    spots = ((-0.5, 0.45, 0.2), (0.45, 0.5, 0.1), (0.3, -0.4, 0.15), (-0.5, -0.55, 0.07))
    return np.asarray(
        np.max([np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * r**2)) for a, b, r in spots], 0)
    )


def orientation_columns(setup: Setup, orientation_rad: float) -> np.ndarray:
    cortex, grid, cells = setup.cortex, setup.spec.grid, setup.cortex.cells[MAPPED]
    tree = KDTree(np.stack([cortex.x_um[cells], cortex.y_um[cells]], -1))
    _, nearest = tree.query(np.stack(grid.centres_um(), -1))
    difference = (
        cortex.orientation_rad[cells][nearest] - orientation_rad + np.pi / 2
    ) % np.pi - np.pi / 2
    return grid.blur(np.exp(-(difference**2) / 0.5), 40.0)


def _sunrise(grid: Grid) -> np.ndarray:
    """A picture: a sun in a dim sky, over a dark ridge and a bright field."""
    x, y = _unit_axes(grid)
    picture = np.where(np.hypot(x - 0.4, y - 0.45) < 0.33, 1.0, 0.25)
    picture[y < 0.1 + 0.3 * np.sin(3.2 * x + 3.4)] = 0.0
    picture[y < -0.55 + 0.15 * x] = 0.75
    return picture.astype(np.float32)


def evoke(engine: Engine, pattern: np.ndarray, *, seed: int) -> np.ndarray:
    """One trial's map, to serve as a target."""
    return np.asarray(engine.rates_hz(pattern, seed=seed, stream="target")[0, 0])


def see(eye: Eye, film: Film, trials: int = SEEN_TRIALS, *, seed: int) -> np.ndarray:
    """The mean map under natural vision, to serve as a target."""
    watched = eye.watch([film], trials, seed=seed, stream="target")
    cells = np.concatenate([spikes.cell for spikes in watched])
    return eye.setup.activity_map(cells, trials * film.duration_ms)


def seen_samples(eye: Eye) -> Iterator[Sample]:
    scenes: dict[str, Scene] = {"a grating": Grating(45), "a sunrise": _sunrise(Grid(80, 1))}
    for name, scene in scenes.items():
        yield Sample(f"Seeing {name}", see(eye, eye.film_of(scene), seed=0), seen=scene)


def drawings(setup: Setup) -> Iterator[Sample]:
    drawn = {
        "Letter F": letter_f(setup.spec.grid),
        "Orientation columns, 0°": orientation_columns(setup, 0),
        "Orientation columns, 90°": orientation_columns(setup, np.pi / 2),
        "Spots": _spots(setup.spec.grid),
    }
    for name, shape in drawn.items():
        if np.isfinite(shape).all():  # an imported model may have no orientation map
            yield Sample(name, (_REST_HZ + (_PEAK_HZ - _REST_HZ) * shape).astype(np.float32))


def samples(engine: Engine) -> Iterator[Sample]:
    yield from drawings(engine.setup)
    spec = engine.setup.spec
    leaves, clouds, blobs = pictures.generate(
        (pictures.dead_leaves, pictures.pink_noise, pictures.blobs), 3, spec.led_count, seed=2027
    )
    for name, picture in {
        "a sunrise": _sunrise(spec.leds),
        "leaves": leaves,
        "clouds": clouds,
        "blobs": blobs,
    }.items():
        pattern = spec.white_drive * picture
        yield Sample(f"Evoked by {name}", evoke(engine, pattern, seed=0), pattern)
