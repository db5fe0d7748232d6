"""Do `native` and NEST agree on identical wiring? Two NEST runs give NEST's own spread.

NEST's trials are kept in --keep, so the run resumes.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import TWO_MM, print_table, three_patterns
from simulation import storage
from simulation.cortex.model import STEPS_PER_MS
from simulation.engines.native import WarmCortex, darkness
from simulation.engines.nest import NestCortex
from simulation.parallel import in_threads
from simulation.setups import Setup
from simulation.trials import Spikes

_REST_MS = 500
_NATIVE_RUNS = 10
_SAMPLE = 400
Run = dict[str, list[Spikes]]


def nest_run(
    setup: Setup, currents: dict[str, np.ndarray], trials: int, seed: int, keep: Path
) -> Run:
    paths = {
        (name, number): keep / setup.fingerprint / f"{seed}-{name}-{number}.npz"
        for number in range(trials)
        for name in currents
    }
    if missing := {key: path for key, path in paths.items() if not path.exists()}:
        with NestCortex(
            setup.cortex, setup.prosthesis.cell_count, seed=seed + 10 * len(missing), threads=1
        ) as cortex:
            for (name, _), path in missing.items():
                storage.save_arrays(path, cortex.run(setup.spec.blank_ms, currents[name])._asdict())
    return {
        name: [Spikes(**storage.load_arrays(paths[name, n])) for n in range(trials)]
        for name in currents
    }


def rates_hz(trials: list[Spikes], cells: slice, duration_ms: int) -> np.ndarray:
    counts = [np.count_nonzero((s.cell >= cells.start) & (s.cell < cells.stop)) for s in trials]
    return np.array(counts) * 1000 / duration_ms / (cells.stop - cells.start)


def interval_cv(trials: list[Spikes], cells: slice, duration_ms: int) -> float:
    """The mean over cells with more than 5 intervals, none of which spans two trials."""
    moments = np.zeros((3, cells.stop))
    for spikes in trials:
        order = np.lexsort((spikes.step, spikes.cell))
        cell, intervals = spikes.cell[order], np.diff(spikes.step[order]).astype(float)
        own = (cell[1:] == cell[:-1]) & (cell[1:] >= cells.start) & (cell[1:] < cells.stop)
        moments += [
            np.bincount(cell[1:][own], intervals[own] ** power, cells.stop) for power in range(3)
        ]
    count, total, squares = moments[:, moments[0] > 5]
    return float(np.mean(np.sqrt(np.maximum(squares * count / total**2 - 1, 0))))


def correlation(trials: list[Spikes], cells: slice, duration_ms: int) -> float:
    """The mean over pairs of a fixed sample of cells, of spike counts in 10 ms bins."""
    sample = np.linspace(cells.start, cells.stop - 1, _SAMPLE).astype(int)
    bins, size = duration_ms // 10, max(cells.stop, *(int(s.cell.max()) + 1 for s in trials))
    counts = np.hstack(
        [
            np.bincount(
                s.cell * bins + s.step // (10 * STEPS_PER_MS), minlength=size * bins
            ).reshape(size, bins)[sample]
            for s in trials
        ]
    )
    matrix = np.corrcoef(counts[counts.std(1) > 0])
    return float(matrix[np.triu_indices_from(matrix, 1)].mean())


def report(
    setup: Setup, currents: dict[str, np.ndarray], nest: list[Run], native: list[Run]
) -> None:
    def both(measure: Callable[..., float], name: str, cells: slice) -> list[str]:
        ours, theirs = (
            [measure(run[name], cells, len(currents[name])) for run in runs]
            for runs in (native, nest)
        )
        return [f"{np.mean(ours):.3f}", " / ".join(f"{value:.3f}" for value in theirs)]

    rows = []
    for name, current in currents.items():
        for population, cells in setup.cortex.cells.items():
            if population.startswith("LGN") and name != "rest":
                continue
            ours, theirs = (
                np.array([rates_hz(run[name], cells, len(current)) for run in runs])
                for runs in (native, nest)
            )
            margin = (
                1.96 * np.sqrt(ours.var() / ours.size + theirs.var() / theirs.size) / theirs.mean()
            )
            rows.append(
                [
                    *(
                        name,
                        population,
                        f"{ours.mean():.2f}",
                        " / ".join(f"{rate:.2f}" for rate in theirs.mean(1)),
                    ),
                    f"{100 * (ours.mean() / theirs.mean() - 1):+.1f} ± {100 * margin:.1f}",
                    *both(interval_cv, name, cells),
                    *both(correlation, name, cells),
                ]
            )
    print_table(
        ["Light", "Cells", "Hz", "NEST", "Difference, %", "CV", "NEST", "Correlation", "NEST"], rows
    )

    rows = []
    for name in currents:
        ours, theirs = (
            [np.mean([setup.activity_map(s.cell) for s in run[name]], 0).ravel() for run in runs]
            for runs in (native, nest)
        )
        across = np.corrcoef(theirs, ours)[:2, 2:]
        rows.append(
            [name, f"{across.mean():.3f} ± {across.std():.3f}", f"{np.corrcoef(theirs)[0, 1]:.3f}"]
        )
    print_table(["Trial-averaged maps", "r, native with NEST (± SD)", "r, NEST with NEST"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--trials", type=int, default=24, help="per condition and run")
    options = parser.parse_args()
    setup, trials = Setup.build(TWO_MM), options.trials
    currents = {"rest": darkness(_REST_MS)} | {
        name: setup.currents_pa(setup.flash(p)) for name, p in three_patterns(TWO_MM).items()
    }
    nest = list(
        in_threads(lambda seed: nest_run(setup, currents, trials, seed, options.keep), (1, 2))
    )
    cortex = WarmCortex(setup.cortex)

    def native_run(run: int) -> Run:
        rng = np.random.default_rng(run)
        return {
            name: [
                cortex.run(setup.spec.blank_ms, current, int(key))
                for key in rng.integers(2**63, size=trials)
            ]
            for name, current in currents.items()
        }

    report(setup, currents, nest, list(in_threads(native_run, range(_NATIVE_RUNS))))


if __name__ == "__main__":
    main()
