"""Orientation tuning under drifting gratings, and what the retina adds to a trial's time."""

import time

import numpy as np
from scipy.optimize import curve_fit

from benchmarks.common import print_table
from simulation import pictures
from simulation.engines.native import NativeEngine
from simulation.setups import Setup
from simulation.spec import PRESETS
from simulation.vision.eye import Eye
from simulation.vision.films import Film, Grating
from simulation.vision.gaze import Gaze

_ANGLES, _DURATION_MS, _TRIALS = np.arange(0, 180, 18), 2002, 5
_CENTRAL_UM, _FITTED_CELLS = 1000, 400
#: Half-widths at half-height, as a third party quotes the model's paper of 2024.
_QUOTED_DEG = {"L4E": 21.1, "L23E": 25.2}


def _apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs((first - second + 90) % 180 - 90))


def _gaussian(
    angle: np.ndarray, best: float, width: float, peak: float, floor: float
) -> np.ndarray:
    return np.asarray(floor + peak * 0.5 ** ((_apart(angle, best) / width) ** 2))


def _half_width(rates_hz: np.ndarray) -> float:
    start = _ANGLES[rates_hz.argmax()], 25, np.ptp(rates_hz), rates_hz.min()
    bounds = (-90, 5, 0, 0), (270, 90, np.inf, np.inf)
    return float(curve_fit(_gaussian, _ANGLES, rates_hz, start, bounds=bounds, maxfev=9999)[0][1])


def _tuning(eye: Eye) -> None:
    cortex, rows = eye.setup.cortex, []
    films = (eye.grating(Grating(angle), _DURATION_MS) for angle in _ANGLES)
    counts = [
        np.bincount(s.cell, minlength=cortex.cell_count) for s in eye.watch(films, _TRIALS, seed=0)
    ]
    all_hz = np.reshape(counts, (len(_ANGLES), _TRIALS, -1)).mean(1).T * 1000 / _DURATION_MS
    for name, quoted_deg in _QUOTED_DEG.items():
        cells = np.arange(cortex.cell_count)[cortex.cells[name]]
        cells = cells[np.hypot(cortex.x_um[cells], cortex.y_um[cells]) < _CENTRAL_UM]
        rates_hz, mapped = all_hz[cells], np.degrees(cortex.orientation_rad[cells])
        preferred = np.degrees(np.angle(rates_hz @ np.exp(2j * np.radians(_ANGLES)))) / 2
        nearest = _apart(_ANGLES, mapped[:, None]).argmin(1)
        best, across = (
            rates_hz[np.arange(len(cells)), (nearest + turn) % len(_ANGLES)].mean()
            for turn in (0, len(_ANGLES) // 2)
        )
        responsive = np.random.default_rng(0).permutation(rates_hz[rates_hz.max(1) > 1])
        width = np.median([_half_width(each) for each in responsive[:_FITTED_CELLS]])
        near = (_apart(preferred, mapped) < 30).mean()
        rows.append(
            [name, f"{near:.0%}", f"{best:.1f} / {across:.1f}", f"{width:.1f}°", f"{quoted_deg}°"]
        )
    columns = ["Within 30° of the map", "Hz, along / across", "Median half-width", "Quoted"]
    print_table(["Cells", *columns], rows)


def _filter_cost(eye: Eye) -> None:
    list(eye.watch([eye.grating(Grating(0))], seed=0))  # so that nothing is compiled later
    shown, rows = pictures.generate(pictures.NATURAL, 120, 160, seed=0), []
    for name, films in {
        "A picture": [eye.picture(each) for each in shown[:10]],
        "A film at 60 Hz": [Film.covering(shown, 1000 / 60, eye.field_deg)],
        "A grating": [eye.grating(Grating(0), _DURATION_MS)],
    }.items():
        started = time.process_time()
        for film in films:
            Gaze(eye.setup).watch(film, film.duration_ms)
        filtering = time.process_time() - started
        list(eye.watch(films, seed=0))
        rest = time.process_time() - started - 2 * filtering
        rows.append([name, f"{1000 * filtering / len(films):.0f} ms", f"{filtering / rest:.1%}"])
    print_table(["Processor time of the retina", "For one trial", "Over the rest of it"], rows)


def main() -> None:
    eye = Eye(NativeEngine(Setup.build(PRESETS["small"])))
    _tuning(eye)
    _filter_cost(eye)


if __name__ == "__main__":
    main()
