"""Setups whose interneurons have the opsin, so that light can lower the map."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from decoder import rounds
from decoder.amortisation import Amortisation
from decoder.fitting import Course
from decoder.forecast import Forecaster
from decoder.forward import ForwardModel
from decoder.instant import Instant
from decoder.limits import NO_LIMITS, Limits
from decoder.optimised import Optimised
from decoder.presets import PRESETS
from decoder.schedule import Round
from decoder.unet import UNet
from learning import datasets
from learning.weights import seeded
from simulation.engines.native import NativeEngine
from simulation.setups import Setup

LEFT = np.broadcast_to(np.arange(24) < 12, (24, 24))
SILENCE = np.zeros((24, 24), np.float32)


def with_opsin(tiny, *populations):
    return Setup.around(tiny.cortex, replace(tiny.spec, opsin_populations=populations))


@pytest.fixture(scope="module")
def brief(tiny, tmp_path_factory):
    """With the opsin in L23I alone, fitted on 192 trials."""
    engine, folder = NativeEngine(with_opsin(tiny, "L23I")), tmp_path_factory.mktemp("brief")
    make = partial(rounds.simulate_chunk, engine, Round(0, 12, 1), None)
    datasets.fill(folder / "pairs", 192, make, lambda _: None)

    def course(kind, epochs):
        settings = replace(PRESETS[kind], epochs=epochs)
        return Course([folder / "pairs"], settings, folder / kind, lambda *_: None)

    setup = engine.setup
    optimised = Optimised.restore(setup, *course("optimised", 12).optimised(setup).contents)
    instant = Instant.restore(setup, *course("instant", 4).instant(optimised).contents)
    rest_hz = engine.rates_hz(SILENCE, 24, seed=0).mean()
    return {"engine": engine, "optimised": optimised, "instant": instant, "rest_hz": rest_hz}


@pytest.mark.parametrize("name", ["optimised", "instant"])
@pytest.mark.slow
def test_asked_for_silence_a_decoder_lowers_the_map_as_predicted(brief, name):
    pattern = brief[name].decode(SILENCE, target_kind="mean")
    evoked_hz = brief["engine"].rates_hz(pattern, 64, seed=0, stream="verification").mean()
    predicted_hz = brief["optimised"].model(torch.from_numpy(pattern[None])).rates_hz.mean()
    assert evoked_hz < 0.7 * brief["rest_hz"]
    fall_hz = float(brief["rest_hz"] - evoked_hz)
    assert predicted_hz.item() == pytest.approx(evoked_hz, abs=0.3 * fall_hz)


@pytest.mark.slow
def test_the_light_goes_where_the_target_is_low(brief):
    pattern = brief["optimised"].decode(6.0 * LEFT, target_kind="mean")
    assert pattern[~LEFT].mean() > 2 * pattern[LEFT].mean()


@pytest.mark.slow
def test_a_target_below_rest_is_within_reach_down_to_what_light_leaves(brief):
    forecaster = Forecaster(brief["optimised"])
    rest_hz = forecaster.forecast(SILENCE, SILENCE, NO_LIMITS).rates_hz

    def shares(target_hz, limits=NO_LIMITS):
        beyond = forecaster.forecast(target_hz, SILENCE, limits).out_of_reach
        return {reason: bins.mean() for reason, bins in beyond.items() if bins.any()}

    assert shares(0.7 * rest_hz) == {}
    assert list(shares(SILENCE)) == ["too_low"]
    assert shares(rest_hz + 20) == {"too_strong": 1}
    assert shares(SILENCE, Limits(dead_leds=LEFT))["outside_array"] == 0.5


def test_an_instant_that_has_gone_dark_can_learn_its_way_back(tiny):
    setup, rng = with_opsin(tiny, "L23E", "L23I"), np.random.default_rng(0)
    network = seeded(lambda: UNet(setup), 0)
    bias = torch.nn.init.constant_(network.head[-1].bias, -100)
    lesson = Amortisation(Optimised(setup, seeded(lambda: ForwardModel(setup), 0)), network, "cpu")
    maps = rng.random((4, 24, 24))
    lesson.scores(datasets.Pairs(maps, np.empty((4, 0)), maps, np.zeros(4)), rng)["loss"].backward()
    assert bias.grad < -1
