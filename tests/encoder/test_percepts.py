"""The whole chain on the spiking cortex: picture, predicted map, light, evoked map and percept."""

from functools import partial

import numpy as np
import pytest

from decoder.optimised import Optimised
from encoder import scenes, sessions
from encoder.core import Core
from encoder.likeness import correlations
from encoder.pathways import Pathway
from encoder.presets import PRESETS
from encoder.reader import covered
from learning.weights import seeded
from simulation.vision.eye import Eye

pytestmark = pytest.mark.slow
_LAGS = 8


def test_a_percept_resembles_its_picture_under_vision_and_under_light(
    engine, prepared_home, tmp_path
):
    setup, eye, seen = engine.setup, Eye(engine), tmp_path / "scenes"
    scenes.view(seen, 640, eye, lambda _: None)
    core = seeded(partial(Core, PRESETS["laptop"].architecture, _LAGS, bars=False), 0)
    pathway = Pathway.fit(core, setup, seen, tmp_path / "checkpoints", lambda *_: None)
    decoder = Optimised.open(next(prepared_home.rglob("optimised-starter.safetensors")), setup)

    # Straight edges at every 30 degrees. Each is there with its negative, so chance is about 0.
    x, y = sessions.screen(setup.spec).centres_um()
    angles = np.radians(np.arange(10, 360, 30))[:, None, None]
    pictures = np.where(x * np.cos(angles) + y * np.sin(angles) > 0, 0.9, 0.1)
    patterns = decoder.decode(pathway.predictor.rates_hz(pictures), target_kind="prediction")
    for rates_hz in (eye.rates_hz(pictures, 4, seed=3), engine.rates_hz(patterns, 4, seed=3)):
        percepts = pathway.reader.read(rates_hz.mean(1))
        alike = correlations(percepts, covered(pictures, setup.spec))
        assert alike["pixels"].diagonal().mean() > 0.45
        assert alike["edges"].diagonal().mean() > alike["edges"].mean() + 0.25
