"""What a simulated second costs on one core: flashed, played as a film, and stepped every 10 ms.

The kinds take turns, so that they meet the same machine. Spikes cost time, so the films are dimmed
until they evoke as many as the flash. With --release, that checkout's flash takes its turns too.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from benchmarks.common import print_table, ratio_of_means
from simulation import pictures
from simulation.engines.native import NativeEngine
from simulation.light import Light
from simulation.setups import Setup
from simulation.spec import PRESETS
from simulation.trials import Trial

_TICK_MS = 10
#: It needs only what every release's manual shows.
_FLASHES = """
import sys, time
from simulation import pictures
from simulation.engines.native import NativeEngine
from simulation.setups import Setup
from simulation.spec import PRESETS
engine = NativeEngine(Setup.build(PRESETS[sys.argv[1]]), 1)
for number in map(int, sys.stdin):
    pattern = pictures.generate(pictures.NATURAL, 1, engine.setup.spec.led_count, seed=number)
    started = time.process_time()
    engine.rates_hz(pattern, seed=number)
    print(time.process_time() - started, flush=True)
"""


def flashing(checkout: Path, preset: str, stack: ExitStack) -> Callable[[int], float]:
    process = stack.enter_context(
        subprocess.Popen(
            [sys.executable, "-c", _FLASHES, preset],
            cwd=checkout,
            env={**os.environ, "PYTHONPATH": str(checkout)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
    )

    def flash(number: int) -> float:
        assert process.stdin and process.stdout
        print(number, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    return flash


def matched_film(engine: NativeEngine, duration_ms: int) -> np.ndarray:
    """New light every 10 ms, which evokes as many spikes as flashes and their blanks do."""
    setup, spec = engine.setup, engine.setup.spec
    frames = pictures.generate(pictures.NATURAL, duration_ms // _TICK_MS, spec.led_count, seed=0)

    def spikes(lights: list[Light]) -> float:
        trials = [Trial(light, 0, number) for number, light in enumerate(lights)]
        return float(np.mean([len(own.cell) for own in engine.run(trials)]))

    wanted = spikes([*map(setup.flash, frames[:16])])
    wanted += spikes([Light(0 * frames[0], spec.blank_ms)] * 4)
    gain = brentq(lambda g: spikes([Light(g * frames, _TICK_MS)] * 4) - wanted, 0, 1, xtol=0.01)
    return np.asarray(gain * frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=PRESETS)
    parser.add_argument("--release", type=Path, help="a checkout of an earlier one")
    parser.add_argument("--turns", type=int, default=60)
    options = parser.parse_args()
    engine = NativeEngine(Setup.build(spec := PRESETS[options.preset]), 1)
    frames = matched_film(engine, duration_ms := spec.blank_ms + spec.trial_ms)

    def stepping(lights: Callable[[], list[Light]]) -> Callable[[int], float]:
        run = engine.start([1])

        def step(_: int) -> float:
            started = time.process_time()
            for light in lights():
                run.advance(light)
            return time.process_time() - started

        return step

    with ExitStack() as stack:
        kinds = {
            "The flash": flashing(Path(__file__).parents[1], options.preset, stack),
            "A film in one piece": stepping(lambda: [Light(frames, _TICK_MS)]),
            "Stepped every 10 ms": stepping(lambda: [Light(each, _TICK_MS) for each in frames]),
        }
        if options.release:
            kinds["The earlier flash"] = flashing(options.release.resolve(), options.preset, stack)
        turns = [[kind(number) for kind in kinds.values()] for number in range(options.turns + 1)]
    seconds = np.array(turns[1:]).T * 1000 / duration_ms
    print_table(
        [f"`{options.preset}`", "Seconds per simulated second", "Over the flash"],
        [
            [name, f"{own.mean():.3f}", ratio_of_means(own, seconds[0])]
            for name, own in zip(kinds, seconds, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
