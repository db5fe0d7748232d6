"""Dask, with a real scheduler and workers."""

import numpy as np
import pytest
from distributed import Client

from benchmarks.common import same_chunks
from benchmarks.dask_cluster import dask_cluster
from benchmarks.site import start, wait_for
from decoder import recipes
from learning.datasets import chunk_paths
from simulation.cluster import setting
from simulation.cluster.connection import batch_cluster
from simulation.cluster.engine import ClusterEngine
from simulation.engines.registry import ENGINES
from simulation.errors import EngineError, InputError
from simulation.mozaik import doctor
from simulation.samples import letter_f
from simulation.setups import Setup
from tests.support import fake_mozaik

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def running():
    with dask_cluster() as started:
        yield started


@pytest.fixture
def cluster(running, monkeypatch):
    monkeypatch.setenv(setting.VARIABLE, running.address)
    return running


def test_a_dataset_loses_a_worker_and_equals_the_local_one(cluster, home, engine, tmp_path):
    far = home / "setups/1/datasets/far"
    with start(
        home, "dataset", "far", "--setup", "tiny", "--patterns", 160, "--generators", "dots"
    ) as making:
        wait_for(lambda: chunk_paths(far))
        cluster.workers[0].kill()
        assert len(chunk_paths(far)) < 5
    assert making.returncode == 0
    with Client(cluster.address, set_as_default=False) as client:
        (tasks,) = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
    assert 20 <= tasks <= 40
    recipes.generate(
        tmp_path / "near", recipes.Recipe(160, generators=("dots",)), engine, lambda _: None
    )
    assert same_chunks(far, tmp_path / "near")


def test_nest_and_mozaik_run_on_the_workers(cluster, tmp_path, monkeypatch):
    setup, letter = Setup.build(doctor.SPEC), letter_f(doctor.SPEC.leds)
    mode = fake_mozaik.install(tmp_path, monkeypatch)
    assert "mozaik" in doctor.examine()
    for name, trials in (("nest", 1), ("mozaik", 11)):
        engine = ClusterEngine(setup, name).logging_to(tmp_path / "log")
        far_hz = engine.rates_hz(letter, trials, seed=0)
        near_hz = ENGINES[name].create(setup, threads=1).rates_hz(letter, trials, seed=0)
        np.testing.assert_array_equal(far_hz, near_hz)
        assert far_hz.any()
    assert (tmp_path / "log").read_text().count("Building") == 2
    mode.write_text("crash")
    with pytest.raises(EngineError, match="Mozaik stopped"):
        engine.rates_hz(letter, seed=0)


@pytest.mark.parametrize(
    ("system", "asks"), [("slurm", "#SBATCH -p long"), ("PBS", "#PBS -q long")]
)
def test_a_batch_job_carries_its_own_keys(monkeypatch, system, asks):
    monkeypatch.setenv(
        setting.VARIABLE, f"{system}?jobs=2&cores=4&memory=8GB&queue=long&interface=lo"
    )
    with batch_cluster(setting.configured()) as made:
        script = made.job_script()
    for part in (asks, "tls://127.0.0.1:", "--nthreads 4", "TLS__WORKER__KEY='-----BEGIN"):
        assert part in script


@pytest.mark.parametrize(
    "text", ["head:8786", "slurm", "slurm?jobs=0&cores=1&memory=1GB", "lsf?jobs=1"]
)
def test_a_bad_setting_is_explained(monkeypatch, text):
    monkeypatch.setenv(setting.VARIABLE, text)
    with pytest.raises(InputError, match="scheduler's address"):
        setting.configured()
