"""Compare the CUDA engine with the native one, and print the outcome as JSON.

It is a program because Numba picks its simulator, or a GPU, once per process.
"""

import json

import numpy as np

from simulation.engines.cuda import CudaEngine
from simulation.engines.native import NativeEngine
from simulation.light import Light
from simulation.trials import Spikes, Trial
from simulation.vision.films import Film
from tests.support.circuits import micro_setup


def listed(results):
    return [
        sorted(zip(spikes.step.tolist(), spikes.cell.tolist(), strict=True)) for spikes in results
    ]


def stepped(engine):
    """In uneven steps, with light that reaches one trial late, and something to see."""
    rng, run = np.random.default_rng(0), engine.start([5, 6])
    film = Film(rng.random((2, 8, 8)), 7, 0.2)
    parts = [
        run.advance([Light(rng.random((3, 8, 8)), 3), None]),
        run.advance(Light(np.ones((8, 8)), 13), film),
        run.advance(duration_ms=7),
    ]
    return listed(Spikes.joined(own) for own in zip(*parts, strict=True))


def two_colours(engine):
    rng, run = np.random.default_rng(0), engine(micro_setup(("vf-chrimson", "gtacr2"))).start([7])
    drives = rng.random((4, 2, 8, 8)) * [[[[1]], [[0.02]]]]
    return listed(run.advance(Light(drives, 6)))


setup = micro_setup()
trials = [Trial(setup.flash(np.full((8, 8), level)), seed=3) for level in (0.0, 0.4, 1.0)]
outcome = {
    "native": listed(NativeEngine(setup).run(trials)),
    "cuda": listed(CudaEngine(setup).run(trials)),
    "regrouped": listed(CudaEngine(setup, batch=1).run(trials[2:])),
    "two_colours": [two_colours(engine) for engine in (NativeEngine, CudaEngine)],
    "stepped": [stepped(engine(setup)) for engine in (NativeEngine, CudaEngine)],
}
print(json.dumps(outcome))
