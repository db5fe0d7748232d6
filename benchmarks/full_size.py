"""Building, opening and running `thesis`, each as a fresh process, as a user would."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from benchmarks.site import optoscribe
from simulation import pictures
from simulation.engines.registry import find_engine
from simulation.setups import Setup

_BUILD = "Setup.build(PRESETS['thesis']).save(folder)"
_OPEN = "NativeEngine(Setup.open(folder))"
_IMPORTS = """
import pathlib, sys
from simulation.engines.native import NativeEngine
from simulation.setups import Setup
from simulation.spec import PRESETS
folder = pathlib.Path(sys.argv[1])
"""


def timed_python(statement: str, folder: Path, cache: Path | None = None) -> str:
    started = time.perf_counter()
    environment = {**os.environ, **({"XDG_CACHE_HOME": str(cache)} if cache else {})}
    subprocess.run(
        [sys.executable, "-c", _IMPORTS + statement, folder], check=True, env=environment
    )
    return f"{time.perf_counter() - started:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="native")
    parser.add_argument("--patterns", type=int, default=50)
    options = parser.parse_args()
    patterns = pictures.generate(pictures.NATURAL, options.patterns, 110, seed=5)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        folder = home / "alone"
        rows = [["Build, compiling included", timed_python(_BUILD, folder, cache=home / "cache")]]
        peak_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
        timed_python(_OPEN, folder)  # fills the compiler's cache
        setup = Setup.open(folder)
        cortex = setup.cortex
        rows += [
            ["Peak memory of the build", f"{peak_gb:.2f} GB"],
            [
                "Cells, contacts, synapses",
                f"{cortex.cell_count:,}; {cortex.weights.sum():,}; {len(cortex.slots):,}",
            ],
            ["Start Python, open it, and warm it up", timed_python(_OPEN, folder)],
        ]
        np.save(home / "in.npy", patterns[0])  # the first command builds the home's own cortex
        optoscribe(home, "simulate", home / "in.npy", "--setup=thesis", "--out", home / "out.npz")
        np.save(home / "in.npy", patterns)
        started = time.perf_counter()
        optoscribe(
            home,
            "simulate",
            home / "in.npy",
            "--setup",
            "thesis",
            "--engine",
            options.engine,
            "--out",
            home / "out.npz",
        )
        rows.append(
            [f"`simulate`, {len(patterns)} patterns", f"{time.perf_counter() - started:.1f} s"]
        )
        engine = find_engine(options.engine).create(setup)
        engine.rates_hz(patterns[0], seed=0)
        started = time.perf_counter()
        engine.rates_hz(patterns, seed=1)
        rows.append(
            [
                "Trials per second, in Python",
                f"{len(patterns) / (time.perf_counter() - started):.1f}",
            ]
        )
    print_table(["`thesis`", options.engine], rows)


if __name__ == "__main__":
    main()
