"""Spike counts of lone cells under fixed currents, from threshold to saturation, against NEST."""

import numpy as np

from benchmarks.common import print_table
from simulation.cortex import lsv1m
from simulation.cortex.model import Population
from simulation.engines.native import WarmCortex
from simulation.engines.nest import NestCortex
from tests.support.circuits import circuit

_CURRENTS_PA = np.geomspace(60, 20_000, 2000)


def main() -> None:
    rows, count = [], len(_CURRENTS_PA)
    currents_pa = np.tile(_CURRENTS_PA, (1000, 1))
    for name, neuron in {"excitatory": lsv1m.EXCITATORY, "inhibitory": lsv1m.INHIBITORY}.items():
        cortex = circuit([Population("L23E", count, neuron)])
        with NestCortex(cortex, count, seed=1) as nest:
            both = WarmCortex(cortex).run(10, currents_pa, key=1), nest.run(10, currents_pa)
        ours, theirs = (np.bincount(spikes.cell, minlength=count) for spikes in both)
        off = np.abs(ours - theirs) / np.maximum(theirs, 1)
        # Where they differ, how much more or less current makes ours fire NEST's count?
        nearest = [
            np.abs(
                np.log(_CURRENTS_PA[np.abs(ours - theirs[i]) <= 0.02 * theirs[i]] / _CURRENTS_PA[i])
            ).min(initial=np.inf)
            for i in np.flatnonzero(off > 0.02)
        ]
        rows.append(
            [
                name,
                f"{np.mean(off == 0):.1%}",
                f"{np.mean(off <= 0.02):.1%}",
                f"{off.max():.0%}",
                f"{max(nearest, default=0):.1%}",
            ]
        )
    print_table(
        ["Cell", "Same count", "Within 2%", "Worst", "Change of current that closes it"], rows
    )


if __name__ == "__main__":
    main()
