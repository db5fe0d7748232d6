"""The `cuda` engine against `native` on all cores: agreement, and trials a second."""

import argparse
import time

import numpy as np

from simulation.engines.base import Engine
from simulation.engines.registry import find_engine
from simulation.samples import letter_f
from simulation.setups import Setup
from simulation.spec import PRESETS


def timed(engine: Engine, pattern: np.ndarray, trials: int) -> tuple[np.ndarray, float]:
    """The maps, and trials a second after a first trial that compiles the kernels."""
    engine.rates_hz(pattern, seed=1)
    started = time.perf_counter()
    rates_hz = engine.rates_hz(pattern, trials, seed=0)[0]
    return rates_hz, trials / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="+", choices=PRESETS)
    parser.add_argument("--trials", type=int, default=128)
    options = parser.parse_args()
    for name in options.presets:
        setup = Setup.build(PRESETS[name])
        (gpu_hz, gpu_speed), (cpu_hz, cpu_speed) = (
            timed(find_engine(engine).create(setup), letter_f(setup.spec.leds), options.trials)
            for engine in ("cuda", "native")
        )
        correlation = np.corrcoef(gpu_hz.mean(0).ravel(), cpu_hz.mean(0).ravel())[0, 1]
        print(
            f"{name}: {gpu_hz.mean():.2f} Hz against {cpu_hz.mean():.2f}, r = {correlation:.4f};",
            f"{gpu_speed:.1f} trials/s against {cpu_speed:.1f} ({gpu_speed / cpu_speed:.1f} times)",
            flush=True,
        )


if __name__ == "__main__":
    main()
