import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from simulation.engines.registry import ENGINES
from simulation.samples import letter_f
from tests.conftest import require


def run(module, **environment):
    require(find_spec("numba_cuda"), "numba-cuda")
    command = [sys.executable, "-W", "ignore", "-m", f"tests.support.{module}"]
    done = subprocess.run(
        command,
        env={**os.environ, **environment},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_simulated_gpu_fires_the_native_engines_spikes_however_trials_are_batched():
    outcome = json.loads(run("cuda_check", NUMBA_ENABLE_CUDASIM="1"))
    dark, _, bright = map(len, outcome["native"])
    assert 0 < 3 * dark < bright
    assert outcome["cuda"] == outcome["native"]
    assert outcome["regrouped"] == outcome["cuda"][2:]
    assert outcome["stepped"][0] == outcome["stepped"][1] != [[], []]
    assert outcome["two_colours"][0] == outcome["two_colours"][1] != [[]]


def test_the_kernels_compile_for_a_real_gpu_in_single_precision():
    assembly = run("cuda_compile")
    assert assembly.count(".target sm_90") == 3
    assert ".f64" not in assembly


def test_a_real_gpu_agrees_with_the_native_engine(tiny, engine):
    if obstacle := ENGINES["cuda"].obstacle():
        pytest.skip(obstacle)
    letter, gpu = letter_f(tiny.spec.leds), ENGINES["cuda"].create(tiny)
    ours, theirs = (each.rates_hz(letter, 200, seed=0)[0] for each in (gpu, engine))
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.05)
    assert np.corrcoef(ours.mean(0).ravel(), theirs.mean(0).ravel())[0, 1] > 0.99
    np.testing.assert_array_equal(gpu.rates_hz(letter, 3, seed=0)[0], ours[:3])
