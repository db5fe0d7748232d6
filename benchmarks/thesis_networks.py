"""The thesis's networks on a preset, with no site, so that it runs on a bare machine with a GPU.

The targets are as in `benchmarks.decoders`, with one trial of each pattern.
It follows OPTOSCRIBE_COMPUTE, and resumes.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import DECODER_COLUMNS, decoder_row, photograph_patterns, print_table
from decoder import recipes
from decoder.fitting import Course
from decoder.kinds import KINDS, open_decoder
from decoder.presets import THESIS
from decoder.scores import Tally, score_trials
from learning import files
from learning.training import choose_device
from simulation.engines.base import Engine
from simulation.engines.registry import DEFAULT_ENGINE, find_engine
from simulation.setups import Setup
from simulation.spec import PRESETS

_RESERVED = 100


def _row(engine: Engine, name: str, targets_hz: np.ndarray, patterns: np.ndarray) -> list[object]:
    setup, tally = engine.setup, Tally(grid := engine.setup.spec.grid)
    evoked_hz = engine.rates_hz(patterns, seed=0, stream="verification")
    for index, pair in enumerate(zip(targets_hz, evoked_hz, strict=True)):
        tally.add(index, *pair, score_trials(*pair, grid, targets_hz.mean(0)))
    light = {"mean_drive": patterns.mean(), "warming_c": setup.meter.held_warming_c(patterns).max()}
    return decoder_row(name, {**tally.summary(), "light": light})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of PNG files")
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--setup", choices=PRESETS, default="implant")
    parser.add_argument("--patterns", type=int, default=6300, help="a fifth are held out")
    parser.add_argument("--kinds", nargs="+", choices=THESIS, default=list(THESIS))
    options = parser.parse_args()
    setup, paths = (
        Setup.build(spec := PRESETS[options.setup]),
        sorted(options.photographs.glob("*.png")),
    )
    engine, folder = (
        find_engine(DEFAULT_ENGINE).create(setup),
        options.keep / f"{setup.fingerprint}-{options.patterns}",
    )
    seen = (np.asarray(Image.open(path)) / 255 for path in paths[:-_RESERVED])
    count = recipes.store_pictures(pairs := folder / "pairs", seen, spec.led_count)
    recipes.generate(
        pairs, recipes.Recipe(options.patterns, pictures=count), engine, lambda _: None
    )
    shown = spec.white_drive * photograph_patterns(paths[-_RESERVED:], spec.leds)
    targets_hz, rows = engine.rates_hz(shown, seed=0, stream="target")[:, 0], []
    for kind in options.kinds:
        if not (path := folder / f"{kind}.safetensors").exists():
            course = Course(
                [pairs], KINDS[kind].preset, folder / kind, lambda *_: None, choose_device("auto")
            )
            files.write(path, kind, setup.fingerprint, course.thesis(kind).contents, {})
        patterns = open_decoder(path, setup).decode(targets_hz)
        rows.append(_row(engine, f"thesis-{kind}", targets_hz, patterns))
    print_table(
        [f"`{options.setup}`", *DECODER_COLUMNS], [*rows, _row(engine, "replay", targets_hz, shown)]
    )


if __name__ == "__main__":
    main()
