"""One trial of light against one trial of vision, on the mean maps of seeing photographs."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import column_errors, on_leds, print_table, ratio_of_means
from benchmarks.site import Site, optoscribe
from decoder.proportional import Proportional
from simulation.engines.native import NativeEngine
from simulation.samples import SEEN_TRIALS
from simulation.vision.eye import Eye

_RESERVED, _TUNED_ON = 100, 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of PNG files")
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--setup", default="implant")
    options = parser.parse_args()
    optoscribe(options.home, "prepare", "--setup", options.setup)
    with Site(options.home.resolve(), options.setup) as site:
        engine = NativeEngine(setup := site.open_setup())
        decoders = {kind: site.open_decoder(f"{kind}-starter") for kind in ("optimised", "instant")}
    paths, eye = sorted(options.photographs.glob("*.png"))[-_RESERVED:], Eye(engine)
    shown = np.array([np.asarray(Image.open(path)) / 255 for path in paths])
    targets_hz = eye.rates_hz(shown, SEEN_TRIALS, seed=0, stream="target").mean(1)

    score = partial(column_errors, setup.spec.grid)
    tuned = Proportional.fit(
        engine, targets_hz[:_TUNED_ON], seed=0, progress=lambda _: None, score=score
    )
    patterns = {
        **{
            name: each.decode(targets_hz)
            for name, each in {**decoders, "proportional": tuned}.items()
        },
        "the picture on the LEDs": on_leds(shown, setup.spec),
    }
    evoked = {
        name: engine.rates_hz(light, seed=0, stream="verification")
        for name, light in patterns.items()
    }
    evoked["vision itself"] = eye.rates_hz(shown, seed=0, stream="verification")
    errors = {name: score(targets_hz, maps_hz[:, 0]) for name, maps_hz in evoked.items()}
    baselines = errors["vision itself"], errors["proportional"]
    print(f"proportional: {tuned.gain_per_hz:.3f} per Hz, blurred by {tuned.blur_um:g} µm\n")
    print_table(
        ["One trial of", "Squared error, Hz²", "Over vision's", "Over proportional's"],
        [
            [name, f"{own.mean():.1f}", *(ratio_of_means(own, other) for other in baselines)]
            for name, own in errors.items()
        ],
    )


if __name__ == "__main__":
    main()
