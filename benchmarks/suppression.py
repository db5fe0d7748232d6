"""Blue light on GtACR2 against darkness, in `native` and in NEST."""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.common import print_table, with_margin
from decoder.estimates import estimate
from simulation.engines.base import Engine
from simulation.engines.native import NativeEngine
from simulation.engines.nest import NestEngine
from simulation.light import Light
from simulation.setups import Setup
from simulation.spec import SetupSpec
from simulation.trials import repeated

DURATION_MS = 300


def with_gtacr2(spec: SetupSpec) -> SetupSpec:
    return replace(spec, emitter="physical", max_intensity=1, opsins=("chrimsonr", "gtacr2"))


def blue(spec: SetupSpec, drive: float) -> Light:
    return Light(np.multiply.outer([[0, drive]], np.ones(spec.leds.shape)), DURATION_MS)


def rates_hz(engine: Engine, drives: list[float], trials: int) -> np.ndarray:
    """The mean of the map, shaped (drive, trial)."""
    lights = [blue(engine.setup.spec, drive) for drive in drives]
    results = engine.run(repeated(lights, trials, 0, "simulation"))
    maps_hz = engine.setup.stack_maps(results, len(drives), trials, lambda _: None, DURATION_MS)
    return maps_hz.mean((2, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=3, help="in NEST; native has ten times more")
    trials, drives = parser.parse_args().trials, [0, 0.15]
    setup = Setup.build(with_gtacr2(SetupSpec(sheet_um=1200, led_count=32, map_bins=32)))
    both = (
        rates_hz(NativeEngine(setup), drives, 10 * trials),
        rates_hz(NestEngine(setup, 1), drives, trials),
    )
    rows = []
    for drive, *own in zip(drives, *both, strict=True):
        found = [with_margin(estimate(each), 2) for each in own]
        rows.append(
            [drive, f"{setup.meter.power(blue(setup.spec, drive))['warming_c']:.2f}", *found]
        )
    print_table(["Blue drive", "Warming, °C", "native, Hz per bin", "NEST, Hz per bin"], rows)


if __name__ == "__main__":
    main()
