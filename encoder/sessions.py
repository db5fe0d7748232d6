"""Virtual experiments: clouds on the screen, and an electrode array in the cortex."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

from encoder.recordings import Layout, save_trial, shifted
from learning.datasets import chunk_path
from simulation import storage
from simulation.cortex.model import STEPS_PER_MS
from simulation.errors import InputError
from simulation.maps import Grid, fit_picture
from simulation.setups import Setup
from simulation.spec import UM_PER_DEGREE, SetupSpec
from simulation.vision.films import Film

if TYPE_CHECKING:
    from simulation.vision.eye import Eye

PIXEL_DEG, FRAME_MS, TRIAL_FRAMES = 0.1, 25, 160
#: What the cat's LGN passes.
_BAND_PER_DEG = (0.2, 2.0)
#: The screen has 8 bits. A cloud's standard deviation is half the way from grey to white.
WHITE, SPREAD = 255, 255 / 4
#: What each electrode picks up: the nearest cells of these populations.
_PICKED_UP = {"L23E": 3, "L4E": 1}
_FIXATION_MS, _DRIFT_SHARE = 500, 0.08


@dataclass(frozen=True)
class Session:
    minutes: float = 20.0
    #: Per side. The array spans the map.
    electrodes: int = 10
    #: The root mean square of the eye's distance from the fixation point.
    jitter_px: float = 0.0
    #: Of the clouds, the array's place and the cortex's noise.
    seed: int = 0

    def check(self) -> None:
        if not 0.2 <= self.minutes <= 600:
            raise InputError("A recording lasts from 0.2 to 600 simulated minutes.")
        if not 1 <= self.electrodes <= 22:
            raise InputError("The array has 1 to 22 electrodes per side.")
        if not (0 <= self.jitter_px <= 10 and self.seed >= 0):
            raise InputError("The eye's jitter is 0 to 10 pixels, and the seed 0 or more.")

    @property
    def trials(self) -> int:
        return math.ceil(round(self.minutes * 60_000) / (FRAME_MS * TRIAL_FRAMES))


def screen(spec: SetupSpec) -> Grid:
    """The pixels that cover the LGN's field, at their size on the cortex."""
    return Grid(2 * math.ceil(round(spec.field_deg / PIXEL_DEG, 6) / 2), PIXEL_DEG * UM_PER_DEGREE)


def on_screen(picture: np.ndarray, spec: SetupSpec) -> np.ndarray:
    """Its shorter side spans the field, as when the eye is shown it."""
    pixel_um = spec.field_deg * UM_PER_DEGREE / min(picture.shape)
    return np.asarray(fit_picture(picture - 0.5, screen(spec), pixel_um) + 0.5).clip(0, 1)


def places_px(pixels: Grid, x_um: np.ndarray, y_um: np.ndarray) -> np.ndarray:
    """The row and column that each point of cortex looks at."""
    return np.asarray(
        np.stack([-y_um, x_um], -1) / pixels.pitch_um + (pixels.count - 1) / 2, np.float32
    )


def clouds(frames: int, side: int, rng: np.random.Generator) -> np.ndarray:
    """Independent frames of band-passed noise, in 8 bits. Each wraps around at its edges."""
    cycles = np.hypot(np.fft.fftfreq(side, PIXEL_DEG)[:, None], np.fft.rfftfreq(side, PIXEL_DEG))
    band = (cycles >= _BAND_PER_DEG[0]) & (cycles <= _BAND_PER_DEG[1])
    noise = np.fft.irfft2(
        np.fft.rfft2(rng.standard_normal((frames, side, side))) * band, (side, side)
    )
    return np.asarray((WHITE / 2 + SPREAD * noise / noise.std()).round().clip(0, WHITE), np.uint8)


def gaze_px(session: Session, trial: int) -> np.ndarray:
    """Where the eye points in each frame: small saccades between fixations that drift."""
    rng = np.random.default_rng((session.seed, trial, 1))
    leaps = rng.random(TRIAL_FRAMES) < FRAME_MS / _FIXATION_MS
    fresh, path = rng.standard_normal((TRIAL_FRAMES, 2)), np.empty((TRIAL_FRAMES, 2))
    for frame in range(TRIAL_FRAMES):
        share = 1.0 if leaps[frame] or not frame else _DRIFT_SHARE
        past = math.sqrt(1 - share**2) * path[frame - 1] if frame else 0
        path[frame] = past + share * fresh[frame]
    return np.asarray((path * session.jitter_px / math.sqrt(2)).round(), int)


def _implant(setup: Setup, session: Session) -> tuple[np.ndarray, Layout]:
    """The cells that the array records, and what is known of them."""
    cortex, rng = setup.cortex, np.random.default_rng((session.seed, 0, 2))
    side_um = min(setup.spec.grid.side_um, setup.spec.sheet_um)
    array = Grid(session.electrodes, side_um / session.electrodes)
    tips_um = (
        np.stack(array.centres_um(), -1).reshape(-1, 2) + rng.uniform(-0.3, 0.3, 2) * array.pitch_um
    )
    found: dict[int, tuple[int, str]] = {}
    for name, count in _PICKED_UP.items():
        own = cortex.cells[name]
        tree = KDTree(np.stack([cortex.x_um[own], cortex.y_um[own]], -1))
        for electrode, nearest in enumerate(np.array(tree.query(tips_um, range(1, count + 1))[1])):
            found |= {own.start + cell: (electrode, name) for cell in nearest}
    cells = np.array(sorted(found, key=found.__getitem__))
    electrodes, populations = (np.array(each) for each in zip(*map(found.get, cells), strict=True))
    pixels = screen(setup.spec)
    return cells, Layout(
        trials=session.trials,
        frame_shape=pixels.shape,
        frame_ms=FRAME_MS,
        pixel_deg=PIXEL_DEG,
        grey=WHITE / 2,
        spread=SPREAD,
        primate=False,
        places_px=places_px(pixels, cortex.x_um[cells], cortex.y_um[cells]),
        electrodes=electrodes,
        populations=populations,
        orientations_deg=np.degrees(cortex.orientation_rad[cells]),
    )


def record(folder: Path, session: Session, eye: Eye, progress: Callable[[float], None]) -> None:
    """Simulate the trials that `folder` lacks. The result does not depend on interruptions."""
    cells, layout = _implant(eye.setup, session)
    storage.discard_drafts(folder)
    layout.save(folder)
    columns = np.full(eye.setup.cortex.cell_count, -1)
    columns[cells] = np.arange(len(cells))
    missing = [n for n in range(session.trials) if not chunk_path(folder, n).exists()]
    seen, shown = tee(
        clouds(TRIAL_FRAMES, layout.frame_shape[0], np.random.default_rng((session.seed, n, 0)))
        for n in missing
    )
    films = (Film(frames / WHITE, FRAME_MS, PIXEL_DEG) for frames in seen)
    watched = eye.watch(films, seed=session.seed, stream="training")
    for number, frames, spikes in zip(missing, shown, watched, strict=True):
        counts, ours = np.zeros((TRIAL_FRAMES, len(cells)), np.uint16), columns[spikes.cell] >= 0
        np.add.at(
            counts, (spikes.step[ours] // (FRAME_MS * STEPS_PER_MS), columns[spikes.cell[ours]]), 1
        )
        # Clouds wrap around and look alike everywhere, so moving the screen under a still retina
        # is the same as moving the eye.
        on_screen = shifted(frames, gaze_px(session, number))
        save_trial(folder, number, on_screen, counts, np.ones(counts.shape, bool))
        progress((number + 1) / session.trials)
