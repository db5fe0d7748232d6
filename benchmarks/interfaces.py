"""What each interface adds to the bare Python call, for one target and for many."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from benchmarks.site import Site, npy, optoscribe
from decoder.optimised import Optimised
from simulation import pictures
from simulation.engines.native import NativeEngine
from simulation.setups import Setup

_TRIALS = 5


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def row(label: str, python: float, api: float, command: float) -> list[str]:
    return [
        label,
        f"{python:.2f} s",
        *(f"{each:.2f} s ({each / python:.1f}x)" for each in (api, command)),
    ]


def compare(
    site: Site, engine: NativeEngine, decoder: Optimised, count: int, scratch: Path
) -> list[list[str]]:
    shown = pictures.generate(pictures.NATURAL, count, engine.setup.spec.led_count, seed=count)
    targets_hz = engine.rates_hz(shown, seed=0)[:, 0]
    ids = [site.upload("target.npy", npy(target)).json()["id"] for target in targets_hz]
    np.save(scratch / "targets.npy", targets_hz)
    decoding = (
        seconds(lambda: decoder.decode(targets_hz)),
        seconds(
            lambda: [
                site.api.post("patterns/", json={"target": pk}).raise_for_status() for pk in ids
            ]
        ),
        seconds(
            partial(
                optoscribe,
                site.home,
                "decode",
                scratch / "targets.npy",
                f"--setup={site.setup}",
                "--out",
                scratch / "in.npy",
            )
        ),
    )
    patterns = np.load(scratch / "in.npy")
    command = ("simulate", scratch / "in.npy", "--trials", _TRIALS, "--out", scratch / "out.npz")
    simulating = (
        seconds(lambda: engine.rates_hz(patterns, _TRIALS, seed=0)),
        seconds(
            lambda: list(
                site.messages(site.submit(ids, trials=_TRIALS, controls=False), "?target_index=0")
            )
        ),
        seconds(partial(optoscribe, site.home, *command, "--setup", site.setup)),
    )
    return [row(f"Decode {count}", *decoding), row(f"Run {count} x {_TRIALS} trials", *simulating)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--home", type=Path, required=True, help="a home whose first setup is `small`, prepared"
    )
    home = parser.parse_args().home
    setup = Setup.open(home / "setups/1/model")
    engine, decoder = (
        NativeEngine(setup),
        Optimised.open(home / "setups/1/decoders/optimised-starter.safetensors", setup),
    )
    with Site(home, "small") as site, tempfile.TemporaryDirectory() as scratch:
        compare(site, engine, decoder, 2, Path(scratch))  # warms up every process
        rows = [
            each
            for count in (1, 40)
            for each in compare(site, engine, decoder, count, Path(scratch))
        ]
    print_table(["Work", "Python", "API", "Command"], rows)


if __name__ == "__main__":
    main()
