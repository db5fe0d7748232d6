"""What `implant` gains from brighter LEDs.

The forward model works from the flux at each cell, so one fit serves every intensity.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import (
    column_errors,
    photograph_patterns,
    print_table,
    ratio_of_means,
    with_margin,
)
from benchmarks.site import Site, optoscribe
from decoder.optimised import Optimised
from decoder.removal import Removal
from simulation.engines.native import NativeEngine
from simulation.samples import SEEN_TRIALS
from simulation.setups import Setup
from simulation.vision.eye import Eye

_INTENSITIES, _TARGETS, _TRIALS = (0.25, 0.5, 1.0, 2.0), 24, 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of PNG files")
    parser.add_argument("--home", type=Path, required=True)
    options = parser.parse_args()
    optoscribe(home := options.home.resolve(), "prepare")
    with Site(home, "implant") as site:
        engine, fitted = (
            NativeEngine(setup := site.open_setup()),
            site.open_decoder("optimised-starter"),
        )
    # The first photographs, so that the reserved ones have no part in the choice.
    paths, eye, spec = sorted(options.photographs.glob("*.png"))[:_TARGETS], Eye(engine), setup.spec
    shown = np.array([np.asarray(Image.open(path)) / 255 for path in paths])
    means_hz = eye.rates_hz(shown, SEEN_TRIALS, seed=0, stream="target").mean(1)
    lit = spec.white_drive * photograph_patterns(paths, spec.leds)
    trials_hz = engine.rates_hz(lit, seed=0, stream="target")[:, 0]
    seen_hz = eye.rates_hz(shown, _TRIALS, seed=0, stream="verification")
    vision, rows = column_errors(spec.grid, means_hz[:, None], seen_hz).mean(1), []
    for intensity in _INTENSITIES:
        brighter = Setup.around(setup.cortex, replace(spec, max_intensity=intensity))
        decoder = Optimised.restore(brighter, *fitted.contents())
        patterns = decoder.decode(np.concatenate([means_hz, trials_hz]))
        evoked_hz = NativeEngine(brighter).rates_hz(
            patterns, _TRIALS, seed=0, stream="verification"
        )
        errors = column_errors(spec.grid, means_hz[:, None], evoked_hz[:_TARGETS]).mean(1)
        removal = Removal(spec.grid)
        for index, pair in enumerate(zip(trials_hz, evoked_hz[_TARGETS:], strict=True)):
            removal.add(index, *pair, None)
        removed = removal.by_scale()["bins"]
        warming_c = brighter.meter.held_warming_c(patterns).max((1, 2)).reshape(2, -1).mean(1)
        rows.append(
            [
                intensity,
                f"{brighter.spec.colours[0].irradiance_mw_per_mm2:.2f}",
                ratio_of_means(errors, vision),
                with_margin(removed, 0, 100),
                " and ".join(f"{each:.2f}" for each in warming_c),
                f"{brighter.meter.held_warming_c(np.ones(spec.leds.shape)).max():.1f}",
            ]
        )
    scores = "Seen means: error over vision's", "Single trials: error removed, %"
    print_table(["Intensity", "mW/mm²", *scores, "Warming, °C", "At full drive, °C"], rows)


if __name__ == "__main__":
    main()
