"""Starting, stopping and restarting the one command."""

import json

import httpx
import numpy as np
import psutil
import pytest

from benchmarks.site import Site, npy, optoscribe, start, wait_for
from simulation.prosthesis.spread import LightTable


def files(home):
    return {
        path: path.stat().st_mtime_ns for path in (home / "setups").rglob("*") if path.is_file()
    }


@pytest.mark.slow
def test_a_first_start_accepts_work_at_once_and_a_second_redoes_nothing(tmp_path, brief_schedule):
    home = tmp_path / "home"
    with Site(home, "tiny") as site:
        assert "/join/" in site.first_link()
        with site.frozen_worker("training"):
            target = site.upload("a.npy", npy(np.full((24, 24), 10.0))).json()["id"]
            assert site.api.post("patterns/", json={"target": target}).status_code == 409
            experiment = site.submit([target], decoder="optimised", trials=1)
            wait_for(lambda: "Waiting for" in site.get(f"experiments/{experiment}/")["stage"])
        wait_for(lambda: site.get("setups/tiny/")["preparation"]["progress"] > 0.3)
        workers = psutil.Process(site.process.pid).children(recursive=True)
    assert site.process.returncode == 0
    assert "Traceback" not in site.log
    assert workers
    assert not any(worker.is_running() for worker in workers)

    interrupted = {path: time for path, time in files(home).items() if ".draft" not in path.name}
    with Site(home, "tiny") as site:
        assert site.outcome(experiment)["status"] == "done"
        wait_for(lambda: site.get("setups/tiny/")["preparation"]["status"] == "done")
    prepared = files(home)
    assert interrupted.items() < prepared.items()
    with Site(home, "tiny") as site:
        assert site.get("setups/tiny/")["preparation"]["status"] == "done"
        assert len(site.samples()) == 10
    assert files(home) == prepared


@pytest.mark.slow
def test_a_verification_survives_a_killed_worker_and_a_restart_as_several_processes(home):
    def trials():
        return (site.get(f"experiments/{experiment}/")["scores"] or {"trials": 0})["trials"]

    with Site(home, "tiny") as site:
        request = {
            "targets": list(site.samples().values()),
            "trials": 10,
            "seed": 1,
            "controls": False,
        }
        experiment = site.submit(**request)
        wait_for(trials)
        site.worker().kill()
        reached = trials()
        wait_for(lambda: trials() > reached + 1)
        assert trials() < 100
    with Site(home, "tiny", "--processes", 2, "--workers", 0) as site:
        whole = site.submit(**request)
        with start(home, "work", "--lanes", "verification", "verification") as workers:
            try:
                resumed, whole = site.outcome(experiment), site.outcome(whole)
            finally:
                workers.terminate()
        assert (resumed["status"], resumed["scores"]) == ("done", whole["scores"])
        np.testing.assert_array_equal(
            *(site.download(each["arrays"]["rates_hz"]) for each in (resumed, whole))
        )
        (server := psutil.Process(site.process.pid)).suspend()
        try:
            assert httpx.get(f"{site.url}/healthz", timeout=60).status_code == 200
        finally:
            server.resume()


@pytest.mark.slow
def test_workers_do_not_outlive_a_killed_server(home):
    with Site(home, "tiny") as site:
        workers = psutil.Process(site.process.pid).children()
        site.process.kill()

    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(workers) == 3
    assert wait_for(lambda: all(map(gone, workers)), 60)


def test_a_port_in_use_is_explained(site, tmp_path):
    port = site.url.rpartition(":")[2]
    assert "Try another --port" in optoscribe(tmp_path, "serve", "--port", port, status=1).stderr


@pytest.mark.slow
def test_a_setup_of_ones_own_goes_the_whole_way(home, tmp_path, brief_schedule):
    light = LightTable.fitted()
    np.savez(tmp_path / "light.npz", **{**vars(light), "table": 2 * light.table})
    settings = {
        "sheet_um": 600,
        "led_count": 10,
        "led_pitch_um": 50,
        "map_bins": 14,
        "emitter": "tile",
    }
    settings |= {"trial_ms": 85, "light_on_ms": 10, "light_off_ms": 70}
    with Site(home, "tiny") as site:

        def create(name, table=(tmp_path / "light.npz").read_bytes(), **changes):  # noqa: B008
            data = {"name": name, "settings": json.dumps(settings | changes)}
            return site.api.post("setups/", data=data, files={"light_table": table})

        assert "GB of memory" in create("vast", sheet_um=10_000, density_per_mm2=20_000).text
        assert "depth_um" in create("bad", b"nonsense").text
        assert "exists already" in create("small").text
        assert "no cell" in create("empty", density_per_mm2=100, map_bins=12, bin_um=10).text
        assert create("mine").status_code == 201
        target = site.upload("a.npy", npy(np.full((14, 14), 30.0)), setup="mine").json()["id"]
        mixed = site.api.post("experiments/", json={"targets": [target, 1]})
        assert "different setups" in mixed.text
        state = site.outcome(site.submit([target], decoder="optimised", trials=2))
        arrays = site.download(state["arrays"]["all"])
        assert (arrays["patterns"].shape, arrays["rates_hz"].shape) == ((1, 10, 10), (1, 2, 14, 14))
        assert (
            state["scores"]["mse"]["mean"] < state["scores"]["controls"]["darkness"]["mse"]["mean"]
        )
        assert [setup["name"] for setup in site.get("setups/")["results"]] == ["tiny", "mine"]
    np.testing.assert_array_equal(np.load(home / "setups/2/model/light_table.npy"), 2 * light.table)
