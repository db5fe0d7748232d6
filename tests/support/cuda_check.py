"""Compare the CUDA engine with the native one, and print the outcome as JSON.

It is a program because Numba picks its simulator, or a GPU, once per process.
"""

import json

import numpy as np

from simulation.engines.cuda import CudaEngine
from simulation.engines.native import NativeEngine
from simulation.trials import Trial
from tests.support.circuits import micro_setup


def listed(results):
    return [
        sorted(zip(spikes.step.tolist(), spikes.cell.tolist(), strict=True)) for spikes in results
    ]


setup = micro_setup()
trials = [Trial(np.full((8, 8), level, np.float32), seed=3) for level in (0.0, 0.4, 1.0)]
outcome = {
    "native": listed(NativeEngine(setup).run(trials)),
    "cuda": listed(CudaEngine(setup).run(trials)),
    "regrouped": listed(CudaEngine(setup, batch=1).run(trials[:0:-1])),
}
print(json.dumps(outcome))
