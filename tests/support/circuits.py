"""Cortices small enough to reason about."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from simulation.cortex import lsv1m
from simulation.cortex.model import Cortex, Population, Projection
from simulation.prosthesis.conventions import ConventionalOptics
from simulation.prosthesis.device import Prosthesis
from simulation.prosthesis.flash_response import flash_response_pa
from simulation.prosthesis.spread import LightTable
from simulation.setups import Setup
from simulation.spec import SetupSpec

#: An LGN cell without noise, which fires when it is given a current.
PACEMAKER = replace(lsv1m.LGN_ON, noise_pa=0.0, bias_pa=0.0)


def circuit(populations, wiring=()):
    """`wiring` pairs each projection with its synapses: (source, target, delay steps, weight)."""
    by_name = {population.name: population for population in populations}
    lengths, slots, weights = [0], [], []
    for projection, synapses in wiring:
        stride = by_name[projection.target].stride
        for source in range(by_name[projection.source].count):
            row = sorted((d * stride + t, w) for s, t, d, w in synapses if s == source)
            lengths.append(len(row))
            slots += [slot for slot, _ in row]
            weights += [weight for _, weight in row]
    zeros = np.zeros(sum(population.count for population in populations), np.float32)
    return Cortex(
        tuple(populations),
        tuple(projection for projection, _ in wiring),
        *[zeros] * 4,
        row_starts=np.cumsum(lengths),
        slots=np.array(slots, np.uint32),
        weights=np.array(weights, np.float32),
    )


def micro_setup(opsins=("chrimsonr",)):
    """A few cells with every mechanism: noise, light, both receptors and spread-out delays."""
    rng = np.random.default_rng(0)
    populations = [
        Population("L23E", 10, lsv1m.EXCITATORY),
        Population("L23I", 4, lsv1m.INHIBITORY),
        Population("LGN_ON", 6, replace(lsv1m.LGN_ON, bias_pa=350.0)),
        Population("LGN_OFF", 1, lsv1m.LGN_OFF),
    ]
    counts, wiring = {p.name: p.count for p in populations}, []
    for source, target, receptor, weight_ns in (
        ("LGN_ON", "L23E", "excitatory", 3.0),
        ("L23E", "L23E", "excitatory", 0.7),
        ("L23E", "L23I", "excitatory", 2.5),
        ("L23I", "L23E", "inhibitory", 1.0),
    ):
        synapses = [
            (s, t, rng.integers(5, 40), rng.integers(1, 3))
            for s in range(counts[source])
            for t in range(counts[target])
        ]
        wiring.append((Projection(source, target, receptor, weight_ns, 30.0), synapses))
    spec = SetupSpec(
        led_count=8, map_bins=12, blank_ms=100, trial_ms=30, light_on_ms=5, light_off_ms=25,
        emitter="point", opsins=opsins,
    )  # fmt: skip
    matrices = rng.uniform(0, 4e15, (len(opsins), 10, 64)).astype(np.float32)
    optics = tuple(ConventionalOptics(csr_array(matrix)) for matrix in matrices)
    expression = np.linspace(0.5, 1.5, 10, dtype=np.float32) if len(opsins) > 1 else None
    response_pa = flash_response_pa(30, 5, 25)
    prosthesis = Prosthesis(LightTable.fitted(), optics, spec.opsin_models, expression, response_pa)
    return Setup(spec, circuit(populations, wiring), prosthesis)
