"""Kills at random moments under mixed work, on `tiny`. Set $DATABASE_URL for PostgreSQL."""

import argparse
import random
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from benchmarks.common import print_table, same_chunks
from benchmarks.site import Site, npy, optoscribe, wait_for

_VICTIMS = ("server", "everything", "verification", "training", "slow-engines")
_LIFE_S = 2.0, 9.0
_DATASET = {"setup": "tiny", "patterns": 320}
_TRAINING = {"setup": "tiny", "kind": "linear", "datasets": ["calibration-2"]}
_RUN = {"decoder": "instant", "trials": 12, "controls": True}


class _Lab(threading.Thread):
    """Uploads without pause, and keeps each lane busy. It notes what the site has accepted."""

    def __init__(self, site: Site) -> None:
        super().__init__(daemon=True)
        self.site, self.stopping = site, threading.Event()
        self.uploads: dict[int, np.ndarray] = {}
        self.accepted: list[str] = []

    def _submit(self, route: str, **fields: Any) -> None:
        state = self.site.api.post(f"{route}/", json=fields).raise_for_status().json()
        made = state["experiments"] if route == "batches" else [state]
        self.accepted += [f"{route.replace('batches', 'experiments')}/{s['id']}/" for s in made]

    def _step(self, number: int) -> None:
        rates_hz = np.random.default_rng(number).uniform(0, 30, (24, 24)).astype(np.float32)
        target = self.site.upload(f"{number}.npy", npy(rates_hz), units="hz").raise_for_status()
        self.uploads[pk := target.json()["id"]] = rates_hz
        jobs = self.site.get("queue/")
        busy = {job["lane"] for job in jobs if job["status"] in ("queued", "running")}
        if "verification" not in busy:
            self._submit("experiments", targets=[pk], **_RUN)
        if "slow-engines" not in busy and number % 8 == 0:
            self._submit("batches", targets=[pk], decoders=["instant", "proportional"], trials=6)
        if "training" not in busy:
            self._submit("datasets", name=f"d{number}", seed=number, **_DATASET)
            self._submit("trainings", name=f"t{number}", **_TRAINING)

    def run(self) -> None:
        number = 0
        while not self.stopping.wait(0.4):
            with suppress(httpx.TransportError):
                self._step(number := number + 1)


def _kill(site: Site, victim: str) -> None:
    if victim not in ("server", "everything"):
        return site.worker(victim).kill()
    children = psutil.Process(site.process.pid).children() if victim == "everything" else []
    for process in (site.process, *children):
        process.kill()
    site.process.wait()
    site.__enter__()


def _is_as_if_undisturbed(site: Site, path: str) -> bool:
    """Against the same work, done again with no kills."""
    state, route = site.get(path), path.partition("/")[0]
    if route == "experiments":
        again = site.api.post(f"{path}rerun/", json={"seed": state["seed"]}).json()
        states = state, site.outcome(again["id"])
        counts = {len(site.get(f"experiments/{each['id']}/trials/")) for each in states}
        maps = (site.download(f"experiments/{each['id']}/arrays/rates_hz/") for each in states)
        return (
            len(counts) == 1
            and states[0]["scores"] == states[1]["scores"]
            and np.array_equal(*maps)
        )
    if route == "datasets":
        again = site.made(route, f"{state['name']}-again", seed=state["recipe"]["seed"], **_DATASET)
        return same_chunks(*(site.folder / "datasets" / each["name"] for each in (state, again)))
    again = site.made(route, "undisturbed", **_TRAINING)
    return bool(state["decoder"]["record"]["scores"] == again["decoder"]["record"]["scores"])


def _audit(site: Site, lab: _Lab) -> list[list[object]]:
    wait_for(lambda: not any(j["status"] in ("queued", "running") for j in site.get("queue/")), 900)
    failed = site.get("queue/")
    for job in failed:
        print(f"Retrying {job['kind']} {job['title']}: {job['error']}")
        site.api.post(f"queue/{job['id']}/retry/")
    wait_for(lambda: not site.get("queue/"), 900)
    names = Counter(row["name"] for row in site.get("targets/?sample=false&limit=1000")["results"])
    intact = sum(
        np.array_equal(site.download(f"targets/{pk}/array/"), own)
        for pk, own in lab.uploads.items()
    )
    kinds = [path.partition("/")[0] for path in lab.accepted]
    sound = Counter(
        k for k, p in zip(kinds, lab.accepted, strict=True) if _is_as_if_undisturbed(site, p)
    )
    return [
        ["uploads", len(lab.uploads), intact - (names.total() - len(names))],
        *([kind, count, sound[kind]] for kind, count in Counter(kinds).items()),
        ["jobs that gave up, and were retried", len(failed), ""],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--start", type=Path, help="a backup with `tiny` prepared, to save time")
    options, rng = parser.parse_args(), random.Random(0)  # noqa: S311
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary, "home")
        optoscribe(
            home, *(("restore", options.start) if options.start else ("prepare", "--setup", "tiny"))
        )
        with Site(home, "tiny") as site:
            (lab := _Lab(site)).start()
            for victim in (victims := rng.choices(_VICTIMS, k=options.kills)):
                time.sleep(rng.uniform(*_LIFE_S))
                _kill(site, victim)
            assert lab.is_alive()
            lab.stopping.set()
            lab.join()
            print("Killed:", dict(Counter(victims)), "\n")
            print_table(
                ["Work", "Accepted", "Whole, once, and as if undisturbed"], _audit(site, lab)
            )


if __name__ == "__main__":
    main()
