"""A film through Python, the API and the command, and a new setup on a cortex that is there."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from benchmarks.site import Site, npy, optoscribe, wait_for
from simulation import pictures
from simulation.engines.native import NativeEngine
from simulation.light import Light

_FRAME_MS, _TRIALS, _DRIVE = 20, 2, 0.15


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def submit(site: Site, drives: np.ndarray, **fields: object) -> str:
    data = {"setup": site.setup, "frame_ms": _FRAME_MS, "trials": _TRIALS, **fields}
    files = {"file": ("Film.npy", npy(drives))}
    answer = site.api.post("experiments/play/", data=data, files=files).raise_for_status()
    return f"experiments/{answer.json()['id']}/"


def compare(site: Site, engine: NativeEngine, duration_s: int, scratch: Path) -> list[str]:
    count, side = 1000 * duration_s // _FRAME_MS, engine.setup.spec.led_count
    shown = pictures.generate(pictures.NATURAL, 50, side, seed=duration_s)
    np.save(scratch / "film.npy", drives := _DRIVE * np.resize(shown, (count, side, side)))
    python_s = seconds(lambda: engine.play(Light(drives, _FRAME_MS), _TRIALS, seed=0))
    started, path = time.perf_counter(), submit(site, drives)
    wait_for(lambda: site.get(f"{path}film/?count=0")["ready"], 600, 0.1)
    first_s = time.perf_counter() - started
    assert site.finished(path, 3600)["status"] == "done"
    api_s = time.perf_counter() - started
    options = f"--setup={site.setup}", f"--frame-ms={_FRAME_MS}", f"--trials={_TRIALS}"
    command = ("play", scratch / "film.npy", *options, "--out", scratch / "out.npz")
    command_s = seconds(partial(optoscribe, site.home, *command))
    site.get(f"{path}film/")
    return [
        f"{duration_s} s",
        f"{python_s:.1f} s",
        *(f"{own:.1f} s ({own / python_s:.1f}x)" for own in (api_s, command_s)),
        f"{first_s:.1f} s",
        *(f"{seconds(partial(site.get, path + part)):.2f} s" for part in ("film/", "spikes/")),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, nargs="+", default=[1, 60])
    durations_s = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as temporary:
        (home := Path(temporary, "home")).mkdir()
        with Site(home, "small") as site:
            wait_for(lambda: site.get("setups/small/")["fingerprint"], 600)
            administrator = site.client_for("administrator", administrator=True)
            administrator.post("setups/small/cancel/").raise_for_status()
            engine, dark = NativeEngine(site.open_setup()), np.zeros((80, 80))
            engine.play(Light(1 + dark, _FRAME_MS), seed=0)
            for duration_ms in (20, 5001):  # one for each lane, so that its worker has started
                site.finished(submit(site, dark, duration_ms=duration_ms))
            rows = [compare(site, engine, each, home.parent) for each in durations_s]
            headings = ["Python", "API", "Command", "First frames", "25 frames", "The raster"]
            print_table([f"{_TRIALS} trials of", *headings], rows)

            started, settings = time.perf_counter(), {"led_count": 40, "led_pitch_um": 60}
            site.api.post("setups/", json={"name": "wider", "settings": settings})
            state = site.finished(submit(site, np.ones((40, 40)), setup="wider"))
            took_s = time.perf_counter() - started
            print(f"A new setup's first trials were {state['status']} in {took_s:.1f} s.")


if __name__ == "__main__":
    main()
