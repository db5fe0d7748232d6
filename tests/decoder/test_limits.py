import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from decoder.forecast import Forecaster
from decoder.limits import NO_LIMITS, Limits
from decoder.objective import Goal, Objective
from decoder.scores import score_trials
from simulation.errors import InputError
from simulation.maps import Grid
from simulation.setups import Setup
from simulation.spec import SetupSpec

LEFT = np.broadcast_to(np.arange(24) < 12, (24, 24))


@given(
    st.integers(0, 10**6), st.floats(1e-4, 1), st.integers(8, 40), st.none() | st.floats(0.01, 9)
)
def test_enforced_patterns_obey_every_limit(tiny, seed, most, led_count, most_c):
    rng, spec = (
        np.random.default_rng(seed),
        SetupSpec(led_count=led_count, map_bins=20, max_intensity=3),
    )
    setup = Setup.around(tiny.cortex, spec)
    limits = Limits(most, rng.random(spec.leds.shape) < 0.2, rng.random((20, 20)) < 0.5, most_c)
    patterns = limits.enforce(rng.normal(0.5, 1, (3, *spec.leds.shape)), setup)
    assert 0 <= patterns.min() <= patterns.max() <= 1
    assert patterns.mean((1, 2), dtype=float).max() <= most
    assert max(setup.light_used(setup.flash(each))["warming_c"] for each in patterns) <= (
        most_c or 2
    )
    assert not patterns[:, limits.dead_leds].any()
    np.testing.assert_array_equal(limits.enforce(patterns, setup), patterns)


@pytest.mark.parametrize("name", ["optimised", "instant", "proportional"])
def test_each_decoder_obeys_the_limits_and_ignores_what_is_outside_the_region(fitted, name):
    limits, target = Limits(0.05, np.eye(24, dtype=bool), LEFT), np.full((24, 24), 30.0)
    pattern = fitted[name].decode(target, limits)
    assert 0.045 < pattern.mean() <= 0.05
    assert not pattern[limits.dead_leds | ~LEFT].any()
    np.testing.assert_array_equal(fitted[name].decode(target * LEFT, limits), pattern)


@pytest.mark.parametrize("limits", [Limits(0.08), Limits(max_warming_c=0.04)])
def test_optimised_spends_limited_light_better_than_dimming_does(fitted, limits):
    decoder, targets = fitted["optimised"], fitted["reference"].pictures_hz[:8]
    goal = Goal.of(torch.from_numpy(targets), ["trial"] * len(targets))
    spent, dimmed = (
        Objective(decoder.model)(torch.from_numpy(patterns), goal).mean()
        for patterns in (
            decoder.decode(targets, limits),
            limits.enforce(decoder.decode(targets), decoder.setup),
        )
    )
    assert spent < 0.99 * dimmed


@pytest.mark.parametrize(
    ("limits", "said"),
    [
        (Limits(0), "above 0"),
        (Limits(np.nan), "above 0"),
        (Limits(max_warming_c=0), "above 0 °C"),
        (Limits(max_warming_c=np.nan), "above 0 °C"),
        (Limits(dead_leds=np.zeros((5, 5))), "24 x 24"),
        (Limits(region=np.full((24, 24), 0.5)), "zeros and ones"),
        (Limits(region=np.zeros((24, 24))), "empty"),
    ],
)
def test_bad_limits_are_refused(fitted, limits, said):
    with pytest.raises(InputError, match=said):
        fitted["proportional"].decode(np.ones((24, 24)), limits)


def test_a_rectangles_fine_scores_are_those_of_the_crop():
    target, *evoked = np.random.default_rng(0).uniform(0, 30, (4, 24, 24))
    region, crop = np.zeros((24, 24), bool), np.s_[..., 3:18, 5:20]
    region[crop] = True
    inside = score_trials(target, np.array(evoked), Grid(24, 30), 0 * target, region)
    cropped = score_trials(target[crop], np.array(evoked)[crop], Grid(15, 30), 0 * target[crop])
    for name in ("mse", "one_minus_ssim"):
        np.testing.assert_allclose(inside[name], cropped[name], rtol=1e-5)
    region[:-1] = region[:, :-1] = False
    region[-1, -1] = True
    corner = score_trials(target, np.array(evoked), Grid(24, 30), 0 * target, region)
    assert np.isfinite(list(corner.values())).all()


def test_predicted_scores_are_near_the_verified_ones(fitted):
    decoder, engine, reference = fitted["optimised"], fitted["engine"], fitted["reference"]
    forecaster, predicted, verified = Forecaster(decoder), [], []
    for target in reference.pictures_hz[:6]:
        pattern = decoder.decode(target)
        predicted.append(forecaster.forecast(target, pattern, NO_LIMITS).scores)
        evoked = engine.rates_hz(pattern, 12, seed=0, stream="verification")[0]
        verified.append(score_trials(target, evoked, engine.setup.spec.grid, 0 * target))
    # The model predicts squared errors, so its RMSE is a root mean square over trials too.
    for name, power in {"mse": 1, "one_minus_ssim": 1, "column_rmse_hz": 2}.items():
        expected, found = (
            np.mean([scores[name] ** power for scores in each]) ** (1 / power)
            for each in (predicted, verified)
        )
        assert expected == pytest.approx(found, rel=0.25)


def test_what_is_out_of_reach_is_named(fitted):
    def beyond(target, limits=NO_LIMITS):
        forecast = Forecaster(fitted["optimised"]).forecast(target, 0 * LEFT.astype("f4"), limits)
        return {reason: bins for reason, bins in forecast.out_of_reach.items() if bins.any()}

    found = beyond(np.where(LEFT, 0.0, 2000))
    assert found["too_strong"][:, 12:].all()
    assert not found["too_strong"][:, 0].any()
    assert list(beyond(np.zeros((24, 24)))) == ["below_rest"]
    found = beyond(np.full((24, 24), 2000.0), Limits(dead_leds=LEFT))
    np.testing.assert_array_equal(found["outside_array"], LEFT)
