"""Spike counts of lone cells under fixed currents, from threshold to saturation, against NEST."""

import numpy as np

from benchmarks.common import print_table
from simulation.cortex import lsv1m
from simulation.cortex.model import Adex, Population
from simulation.engines.native import WarmCortex
from simulation.engines.nest import NestCortex
from tests.support.circuits import circuit

_CURRENTS_PA = np.geomspace(60, 20_000, 1000)


def counts(neuron: Adex, currents_pa: np.ndarray) -> list[np.ndarray]:
    cells = currents_pa.shape[1]
    cortex = circuit([Population("L23E", cells, neuron)])
    with NestCortex(cortex, cells, seed=1) as nest:
        both = WarmCortex(cortex).run(10, currents_pa, key=1), nest.run(10, currents_pa)
    return [np.bincount(spikes.cell, minlength=cells) for spikes in both]


def main() -> None:
    ripple = 1 + 0.1 * np.random.default_rng(1).standard_normal((3000, 1))
    inputs = {"with a fixed 10% ripple": ripple, "constant": np.ones_like(ripple)}
    rows = []
    for cell, neuron in {"excitatory": lsv1m.EXCITATORY, "inhibitory": lsv1m.INHIBITORY}.items():
        for name, course in inputs.items():
            ours, theirs = counts(neuron, course * _CURRENTS_PA)
            off = np.abs(ours - theirs) / np.maximum(theirs, 1)
            rows.append([cell, name, f"{np.mean(off <= 0.02):.1%}", f"{off.max():.1%}"])
    print_table(["Cell", "Current", "Within 2%", "Worst"], rows)


if __name__ == "__main__":
    main()
