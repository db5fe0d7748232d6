"""Seconds per simulated second in `native` and NEST, on the same wiring and thread count.

NEST spreads one network over its threads, and `native` runs one trial on each. Both are timed
after building and warming up, and NEST's time leaves out its preparation of each run.
"""

import time

import numpy as np

from benchmarks.common import TWO_MM, print_table, three_patterns
from simulation.engines.native import WarmCortex, darkness
from simulation.engines.nest import NestCortex
from simulation.parallel import in_threads
from simulation.setups import Setup

_NEST_TRIALS, _NATIVE_TRIALS = 4, 120


def native_cost(cortex: WarmCortex, currents_pa: np.ndarray, threads: int) -> float:
    started = time.perf_counter()
    for _ in in_threads(
        lambda key: cortex.run(TWO_MM.blank_ms, currents_pa, key), range(_NATIVE_TRIALS), threads
    ):
        pass
    return (time.perf_counter() - started) / _NATIVE_TRIALS


def nest_cost(cortex: NestCortex, currents_pa: np.ndarray) -> float:
    seconds = 0.0
    for _ in range(_NEST_TRIALS):
        cortex.run(TWO_MM.blank_ms, currents_pa)
        seconds += cortex.seconds
    return seconds / _NEST_TRIALS


def main() -> None:
    setup, rows = Setup.build(TWO_MM), []
    native, trial_s = WarmCortex(setup.cortex), (TWO_MM.blank_ms + TWO_MM.trial_ms) / 1000
    conditions = {
        "rest": darkness(TWO_MM.trial_ms),
        "light": setup.currents_pa(setup.flash(three_patterns(TWO_MM)["uniform 0.5"])),
    }
    alone: dict[str, float] = {}
    for threads in (1, 2):
        with NestCortex(setup.cortex, setup.prosthesis.cell_count, seed=1, threads=threads) as nest:
            for name, currents_pa in conditions.items():
                theirs = nest_cost(nest, currents_pa) / trial_s
                ours = native_cost(native, currents_pa, threads) / trial_s
                gain = alone.setdefault(name, ours) / ours
                rows.append(
                    [
                        name,
                        threads,
                        f"{theirs:.1f}",
                        f"{ours:.3f}",
                        f"{theirs / ours:.0f}",
                        f"{gain:.2f}",
                    ]
                )
    print_table(
        ["Trials", "Threads", "NEST, s/s", "native, s/s", "Ratio", "native, over one thread"], rows
    )


if __name__ == "__main__":
    main()
