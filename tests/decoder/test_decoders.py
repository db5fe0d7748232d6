from dataclasses import replace

import numpy as np
import pytest
import torch

from decoder.forward import ForwardModel
from decoder.objective import Goal, Objective
from decoder.optimised import Optimised
from decoder.proportional import Proportional
from decoder.scale import log_mse
from decoder.target_kinds import TARGET_KINDS, likely_kind
from simulation import pictures
from simulation.errors import InputError
from simulation.maps import Grid
from simulation.samples import letter_f
from simulation.setups import Setup
from simulation.vision.eye import Eye


@pytest.mark.slow
def test_ours_beat_proportional_which_beats_replay(fitted):
    engine, shown = fitted["engine"], pictures.generate(pictures.NATURAL, 40, 24, seed=99)
    targets = engine.rates_hz(shown, seed=0, stream="target")

    def error(patterns):
        return log_mse(targets, engine.rates_hz(patterns, 3, seed=0, stream="verification")).mean()

    optimised, instant, proportional = (
        error(fitted[name].decode(targets[:, 0]))
        for name in ("optimised", "instant", "proportional")
    )
    assert max(optimised, instant) < proportional < error(shown) < error(shown[::-1])


@pytest.mark.parametrize(
    "name", [pytest.param("optimised", marks=pytest.mark.slow), "instant", "proportional"]
)
def test_a_pattern_is_in_range_and_lights_the_letter(fitted, name):
    letter = letter_f(Grid(24, 30))
    pattern = fitted[name].decode(25 * letter)
    assert pattern.shape == (24, 24)
    assert 0 <= pattern.min() <= pattern.max() <= 1
    assert np.corrcoef(pattern.ravel(), letter.ravel())[0, 1] > 0.6


@pytest.mark.parametrize("name", ["optimised", "instant", "proportional"])
def test_a_target_decodes_alike_alone_and_in_a_stack(fitted, name):
    targets = fitted["reference"].pictures_hz[:10]
    assert np.abs(fitted[name].decode(targets)[9] - fitted[name].decode(targets[9])).mean() < 1e-3


@pytest.mark.parametrize(
    ("target", "said"),
    [
        (np.ones((5, 5)), "24 x 24"),
        (-np.ones((24, 24)), "negative"),
        (np.full((24, 24), np.inf), "infinite"),
    ],
)
def test_a_bad_target_is_refused(fitted, target, said):
    with pytest.raises(InputError, match=said):
        fitted["optimised"].decode(target)


def test_a_decoder_is_refused_on_another_setup(tiny, tmp_path):
    Proportional(tiny, 0.05, 0).save(tmp_path / "d")
    with pytest.raises(InputError, match="another setup"):
        Proportional.open(tmp_path / "d", replace(tiny, spec=replace(tiny.spec, blank_ms=200)))


@pytest.mark.parametrize("emitter", ["point", "physical"])
def test_the_forward_model_uses_the_setups_own_optics_and_their_gradient(tiny, emitter):
    tiny = Setup.around(tiny.cortex, replace(tiny.spec, emitter=emitter))
    pattern = torch.rand(1, 24, 24, generator=torch.Generator().manual_seed(0), requires_grad=True)
    flux = ForwardModel(tiny).drive.flux(pattern)
    expected = tiny.prosthesis.flux(pattern[0].detach().numpy())[tiny.mapped_cells]
    np.testing.assert_allclose(flux[0].detach() * 1e16, expected, rtol=1e-4)
    flux.sum().backward()
    np.testing.assert_allclose(
        pattern.grad.ravel() * 1e16,
        tiny.prosthesis.optics[0]
        .flux(np.eye(24 * 24).reshape(-1, 24, 24))[:, tiny.mapped_cells]
        .sum(1),
        rtol=1e-4,
    )


@pytest.mark.parametrize("scale", ["bins", "columns"])
def test_the_best_uniform_light_suits_its_target(fitted, tiny, scale):
    reference = fitted["reference"]
    dark, bright = (
        reference.controls(reference.uniform_hz[level].mean(0), tiny.spec.grid, scale)
        for level in (0, -1)
    )
    assert dark["uniform"].pattern.max() < 0.3 < 0.5 < bright["uniform"].pattern.min()
    assert not bright["darkness"].pattern.any()


def test_a_target_whose_kind_is_not_stated_is_taken_for_what_it_looks_like(small_engine):
    shown = pictures.generate(pictures.NATURAL, 2, 80, seed=1)
    trials, letter = small_engine.rates_hz(shown, 4, seed=0), letter_f(Grid(80, 30))
    occupied = small_engine.setup.occupied_bins
    means = [*trials.mean(1), trials[0, :2].mean(0), 20 * letter, 2 + 23 * letter, 0 * letter]
    for known in (occupied, None):
        singles = [*trials[:, 0], 1.3 * trials[0, 0]]
        assert {likely_kind(each, 150, None, known) for each in singles} == {"trial"}
        assert {likely_kind(each, 150, None, known) for each in means} == {"mean"}
    assert likely_kind(occupied * (2 + letter), 150, None, occupied) == "prediction"


def test_a_stated_kind_decides_the_pattern_whatever_the_target_looks_like(fitted):
    decoder, trial = fitted["optimised"], fitted["reference"].pictures_hz[0]
    patterns = {kind: decoder.decode(trial, target_kind=kind) for kind in TARGET_KINDS}
    np.testing.assert_array_equal(patterns["trial"], decoder.decode(trial))
    cost = Objective(decoder.model)
    for kind in TARGET_KINDS:
        goal = Goal.of(torch.from_numpy(trial[None]), [kind])
        costs = {k: cost(torch.from_numpy(p[None]), goal).item() for k, p in patterns.items()}
        assert min(costs, key=costs.get) == kind


@pytest.mark.slow
def test_a_map_of_each_cells_rate_is_met_best_as_a_prediction(fitted):
    """In the spiking cortex, bin by bin, and at little cost at column scale."""
    engine, shown = fitted["engine"], pictures.generate(pictures.NATURAL, 3, 24, seed=7)
    targets_hz, misses_hz = Eye(engine).rates_hz(shown, 16, seed=0).mean(1), []
    for kind in ("prediction", "mean"):
        patterns = fitted["optimised"].decode(targets_hz, target_kind=kind)
        evoked_hz = engine.rates_hz(patterns, 64, seed=0, stream="verification").mean(1)
        misses_hz.append(evoked_hz - targets_hz)
    as_prediction, as_mean = np.square(misses_hz).mean((2, 3))
    assert (as_prediction < 0.8 * as_mean).all()
    assert (as_prediction < 0.25 * targets_hz.var((1, 2))).all()
    as_prediction, as_mean = np.square(engine.setup.spec.grid.blur(np.array(misses_hz)))
    assert as_prediction.mean() < 1.25 * as_mean.mean()


def test_a_warm_start_is_stored_and_reaches_the_same_cost_in_fewer_steps(fitted, tmp_path):
    cold, targets = fitted["optimised"], fitted["reference"].pictures_hz[:8]
    warm = Optimised(cold.setup, cold.model, fitted["instant"])
    warm.save(tmp_path / "warm")
    patterns = Optimised.open(tmp_path / "warm", cold.setup).decode(targets)
    np.testing.assert_array_equal(patterns, warm.decode(targets))
    goal, cost = Goal.of(torch.from_numpy(targets), ["trial"] * 8), Objective(cold.model)
    warmed, settled = (
        cost(torch.from_numpy(p), goal).mean() for p in (patterns, cold.decode(targets))
    )
    assert warm.steps < cold.steps / 2
    assert warmed < 1.005 * settled
