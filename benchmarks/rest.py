"""Resting rates of the cells within 500 µm of the centre."""

import argparse

import numpy as np

from benchmarks.common import print_table
from simulation.cortex.build import build_cortex
from simulation.engines.native import WarmCortex, darkness
from simulation.parallel import in_threads
from simulation.spec import PRESETS

_RANGES_HZ = {"L4E": "1.2-2.0", "L4I": "7.0-8.5", "L23E": "2.0-3.0", "L23I": "4.0-7.5"}
_SECONDS = 40


def central_rates(name: str, seed: int) -> list[str]:
    spec = PRESETS[name]
    cortex = build_cortex(spec.sheet_um, spec.density_per_mm2, seed=seed)
    spikes = WarmCortex(cortex).run(0, darkness(1000 * _SECONDS), key=seed)
    rates_hz = np.bincount(spikes.cell, minlength=cortex.cell_count) / _SECONDS
    central = np.hypot(cortex.x_um, cortex.y_um) < 500
    own = [cortex.cells[population] for population in _RANGES_HZ]
    return [
        f"`{name}`, seed {seed}",
        *(f"{rates_hz[c][central[c]].mean():.2f} ({rates_hz[c].mean():.2f})" for c in own),
    ]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    cases = [("thesis", 1), *(("small", seed) for seed in (1, 2, 3))]
    rows = in_threads(lambda case: central_rates(*case), cases)
    print_table(
        ["Hz: centre (whole sheet)", *_RANGES_HZ],
        [["The authors' range", *_RANGES_HZ.values()], *rows],
    )


if __name__ == "__main__":
    main()
