"""Ours against `proportional` at column scale, on targets that are means of trials."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.common import column_errors, photograph_patterns, print_table, ratio_of_means
from benchmarks.site import Site
from decoder.proportional import Proportional
from simulation import pictures
from simulation.engines.native import NativeEngine
from simulation.maps import sampling_matrix
from simulation.samples import orientation_columns
from simulation.setups import Setup

_EACH, _AVERAGED, _TRIALS = 12, 8, 8


def _letter(letter: str, side: int) -> np.ndarray:
    image = Image.new("L", (side, side))
    place, font = (side / 2, side / 2), ImageFont.load_default(side)
    ImageDraw.Draw(image).text(place, letter, 255, font, "mm", stroke_width=side // 40)
    return np.asarray(image) / 255


def _patterns(setup: Setup, photographs: list[Path]) -> dict[str, np.ndarray]:
    """Our decoders are trained on the first kind alone."""
    leds, rng = setup.spec.leds, np.random.default_rng(0)
    (x_um, y_um), angles = leds.centres_um(), np.arange(_EACH) * np.pi / _EACH
    phases = [(x_um * np.cos(a) + y_um * np.sin(a)) / rng.uniform(400, 1200) for a in angles]
    matrix = sampling_matrix(setup.spec.grid, leds, 0)
    return {
        "Leaves and clouds": pictures.generate(pictures.NATURAL, _EACH, leds.count, seed=2029),
        "Photographs": photograph_patterns(photographs[:_EACH], leds),
        "Gratings": 0.5 + 0.5 * np.sin(2 * np.pi * np.array(phases)),
        "Letters": np.array([_letter(letter, leds.count) for letter in "ABEGHKMORSTX"]),
        "Orientation columns": np.array(
            [matrix @ orientation_columns(setup, angle) @ matrix.T for angle in angles]
        ),
    }


def compare(site: Site, photographs: list[Path]) -> None:
    setup = site.open_setup()
    engine, kinds = NativeEngine(setup), _patterns(setup, photographs)
    shown = np.concatenate(list(kinds.values())).clip(0, 1)
    targets_hz = engine.rates_hz(shown, _AVERAGED, seed=0, stream="target").mean(1)

    column_error = partial(column_errors, setup.spec.grid)
    # The baseline is tuned for this very score, on these very targets.
    tuned = Proportional.fit(
        engine, targets_hz, seed=0, progress=lambda _: None, score=column_error
    )
    patterns = {
        "proportional": tuned.decode(targets_hz),
        **{k: site.open_decoder(f"{k}-full").decode(targets_hz) for k in ("optimised", "instant")},
        "replay": shown,
    }
    errors, noise = {}, {}
    for name, light in patterns.items():
        evoked_hz = engine.rates_hz(light, _TRIALS, seed=0, stream="verification")
        errors[name] = column_error(targets_hz[:, None], evoked_hz).mean(1)
        noise[name] = setup.spec.grid.blur(evoked_hz).var(1, ddof=1).mean()

    parts = {kind: slice(i * _EACH, (i + 1) * _EACH) for i, kind in enumerate(kinds)}
    others = list(patterns)[1:]
    rows = [
        [
            kind,
            f"{errors['proportional'][part].mean():.1f}",
            *(ratio_of_means(errors[name][part], errors["proportional"][part]) for name in others),
        ]
        for kind, part in {**parts, "All": slice(None)}.items()
    ]
    shares = [f"{noise[name] / errors[name].mean():.0%}" for name in patterns]
    rows.append(["Share that is variance between trials", *shares])
    print(f"proportional: {tuned.gain_per_hz:.3f} per Hz, blurred by {tuned.blur_um:g} µm\n")
    print_table(["Means of trials under", "proportional, Hz²", *others], rows)
