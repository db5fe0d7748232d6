import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from decoder.estimates import estimate
from decoder.scale import log_mse
from decoder.scores import Tally, score_trials
from simulation.maps import Grid

GRID = Grid(16, 30)
NOTHING = np.zeros(GRID.shape)


def maps(seed, *shape):
    return np.random.default_rng(seed).poisson(1.5, (*shape, *GRID.shape)) / 0.15


def summarise(targets, evoked, scale="bins"):
    tally = Tally(GRID, scale)
    for index, (target, trials) in enumerate(zip(targets, evoked, strict=True)):
        for trial in trials[:, None]:
            tally.add(index, target, trial, score_trials(target, trial, GRID, NOTHING))
    return tally.summary()


def test_a_perfect_match():
    target = maps(0)
    scores = {
        name: value.item()
        for name, value in score_trials(target, target[None], GRID, NOTHING).items()
    }
    assert scores == pytest.approx(
        {"mse": 0, "one_minus_ssim": 0, "column_rmse_hz": 0, "column_correlation": 1}, abs=1e-6
    )


def test_the_log_scale_is_fixed_and_column_error_is_in_hertz():
    scores = score_trials(NOTHING, np.full((1, *GRID.shape), 800.0), GRID, NOTHING)
    assert scores["mse"] == pytest.approx(1)
    assert scores["column_rmse_hz"] == pytest.approx(800)
    assert scores["column_correlation"] == 0


def test_the_blur_is_a_gaussian_of_100_micrometres():
    picture = np.random.default_rng(0).random((80, 80))
    expected = ndimage.gaussian_filter(picture, 100 / 30, truncate=6)
    np.testing.assert_allclose(
        Grid(80, 30).blur(picture)[20:60, 20:60], expected[20:60, 20:60], atol=1e-5
    )


def test_what_every_map_shares_earns_no_correlation():
    shared, (a, b) = 50 * maps(1), maps(2, 2)
    with_shared = score_trials(shared + a, (shared + b)[None], GRID, shared)
    assert with_shared["column_correlation"] == pytest.approx(
        score_trials(a, b[None], GRID, NOTHING)["column_correlation"]
    )


@given(
    seed=st.integers(0, 999),
    count=st.integers(2, 6),
    trials=st.integers(1, 3),
    likeness=st.floats(0, 1),
    blur=st.booleans(),
)
def test_error_removed_is_its_definition(seed, count, trials, likeness, blur):
    targets = maps(seed, count)
    evoked = likeness * targets[:, None] + (1 - likeness) * maps(seed + 1, count, trials)
    evoked = GRID.blur(evoked) if blur else evoked
    others = ~np.eye(count, dtype=bool)
    pairs = log_mse(targets[:, None, None], evoked[None]).mean(2)
    chance = min(log_mse(targets[:, None], targets)[others].mean(), pairs[others].mean())
    assert summarise(targets, evoked)["error_removed"]["mean"] == pytest.approx(
        1 - pairs.diagonal().mean() / chance, abs=1e-6
    )


def test_blandness_earns_nothing():
    targets = maps(0, 5)
    bland = np.tile(targets.mean(0), (5, 1, 1, 1))
    assert summarise(targets, bland)["error_removed"]["mean"] == pytest.approx(0, abs=1e-6)


def test_error_removed_needs_different_targets():
    assert summarise(maps(0, 1), maps(1, 1, 3))["error_removed"] is None
    assert summarise([maps(0)] * 2, maps(1, 2, 3))["error_removed"] is None


def test_intervals_are_students():
    values = np.array([1.0, 2.5, 2.0, 4.0])
    assert estimate(values)["ci95"] == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    assert estimate(values[:1]) == {"mean": 1.0, "ci95": None}


def test_for_smooth_targets_the_error_removed_at_column_scale_ranks_the_better_match_first():
    rng = np.random.default_rng(0)
    shapes = GRID.blur(rng.standard_normal((8, *GRID.shape)))
    targets = 2 + 10 * (shapes > 0)

    def removed(rates_hz, scale):
        trials = rng.poisson(0.15 * rates_hz[:, None], (8, 20, *GRID.shape)) / 0.15
        return summarise(targets, trials, scale)["error_removed"]["mean"]

    exact, too_bright = targets, 2 * targets
    assert removed(exact, "bins") < 0
    assert removed(exact, "columns") > 0.9 > 0 > removed(too_bright, "columns")
