"""Do `native` and NEST fire alike under a film? NEST's trials are kept, so it resumes."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import TWO_MM, print_table
from simulation import pictures, storage
from simulation.engines.native import NativeEngine
from simulation.engines.nest import NestEngine
from simulation.light import Light
from simulation.setups import Setup
from simulation.spec import SetupSpec
from simulation.trials import Spikes, Trial

_FRAMES, _FRAME_MS = 20, 50
#: So few cells that NEST can run enough trials for narrow intervals in a minute.
SPARSE = SetupSpec(
    sheet_um=500, density_per_mm2=120, led_count=16, map_bins=16, max_intensity=6, emitter="point"
)


def film_for(setup: Setup) -> Light:
    """A second of generated pictures, at half drive."""
    frames = pictures.generate(pictures.NATURAL, _FRAMES, setup.spec.led_count, seed=1)
    return Light(frames / 2, _FRAME_MS)


def rates_hz(setup: Setup, trials: Iterable[Spikes]) -> np.ndarray:
    """Under that film, shaped (trial, population, frame)."""
    counts = np.array([population.count for population in setup.cortex.populations])
    edges = np.cumsum([0, *counts]), np.arange(_FRAMES + 1) * _FRAME_MS * 10
    tables = np.array([np.histogram2d(*spikes, edges)[0] for spikes in trials])
    return np.asarray(tables / counts[:, None] * 1000 / _FRAME_MS)


def difference(ours_hz: np.ndarray, theirs_hz: np.ndarray) -> np.ndarray:
    """The ends of Welch's 95% interval for each population, as shares of NEST's rate."""
    test = stats.ttest_ind(ours_hz.mean(2), theirs_hz.mean(2), equal_var=False)
    return np.asarray(test.confidence_interval() / theirs_hz.mean((0, 2))).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--trials", type=int, default=16, help="in NEST; native has ten times more")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--sparse", action="store_true", help="in place of the 2 mm cortex")
    options = parser.parse_args()
    light = film_for(setup := Setup.build(SPARSE if options.sparse else TWO_MM))
    paths = [options.keep / f"{setup.fingerprint}-film-{n}.npz" for n in range(options.trials)]
    missing = {path: Trial(light, 0, n) for n, path in enumerate(paths) if not path.exists()}
    played = NestEngine(setup, options.threads).run(missing.values())
    for path, spikes in zip(missing, played, strict=True):
        storage.save_arrays(path, spikes._asdict())
    theirs = rates_hz(setup, (Spikes(**storage.load_arrays(path)) for path in paths))
    own = (Trial(light, 1, number) for number in range(10 * options.trials))
    ours = rates_hz(setup, NativeEngine(setup, options.threads).run(own))
    rows = [
        [
            name,
            *(f"{hz[:, index].mean():.2f}" for hz in (ours, theirs)),
            f"{100 * ends.mean():+.1f} ± {50 * np.ptp(ends):.1f}",
            f"{np.corrcoef(ours[:, index].mean(0), theirs[:, index].mean(0))[0, 1]:.3f}",
        ]
        for index, (name, ends) in enumerate(
            zip(setup.cortex.cells, difference(ours, theirs), strict=True)
        )
    ]
    print_table(["Cells", "native, Hz", "NEST, Hz", "Difference, %", "r of time courses"], rows)


if __name__ == "__main__":
    main()
