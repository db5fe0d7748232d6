from dataclasses import replace

import numpy as np
import pytest
from numba import njit
from scipy import stats

from simulation.cortex import lsv1m
from simulation.cortex.model import Population, Projection
from simulation.engines import equations
from simulation.engines.native import NativeEngine, WarmCortex, darkness
from simulation.errors import InputError
from simulation.light import Light
from simulation.samples import letter_f
from simulation.trials import Trial
from tests.support.circuits import circuit

HALF = np.full((24, 24), 0.5, np.float32)


def same(a, b):
    return np.array_equal(a.cell, b.cell) and np.array_equal(a.step, b.step)


@pytest.mark.slow
def test_resting_rates_at_the_centre_of_small_are_the_published_ones(small_engine):
    cortex, seconds = small_engine.setup.cortex, 60
    spikes = small_engine.cortex.run(0, darkness(1000 * seconds), key=1)
    rates_hz = np.bincount(spikes.cell, minlength=cortex.cell_count) / seconds
    central = np.hypot(cortex.x_um, cortex.y_um) < 500
    ranges = {"L4E": (1.2, 2.0), "L4I": (7.0, 8.5), "L23E": (2.0, 3.0), "L23I": (4.0, 7.5)}
    for name, (low, high) in {**ranges, "LGN_ON": (17.2, 17.8), "LGN_OFF": (7.4, 7.8)}.items():
        cells = cortex.cells[name]
        assert low < rates_hz[cells][central[cells]].mean() < high, name


def test_a_letter_keeps_its_place_and_handedness(small_engine):
    letter = letter_f(small_engine.setup.spec.leds)
    evoked = small_engine.rates_hz(letter, 6, seed=0)[0].mean(0)
    turns = [np.rot90(picture, k) for picture in (letter, letter.T) for k in range(4)]
    true, *others = (np.corrcoef(turn.ravel(), evoked.ravel())[0, 1] for turn in turns)
    assert true > 0.5
    assert true > 1.5 * max(others)


def test_a_trial_does_not_depend_on_threads_order_or_company(tiny, engine):
    trials = [
        Trial(tiny.flash(HALF * level), 5, number) for level in (0, 1, 2) for number in range(3)
    ]
    together = list(engine.run(trials))
    backwards = list(NativeEngine(tiny, threads=1).run(trials[::-1]))[::-1]
    alone = [next(NativeEngine(tiny, threads=3).run([trial])) for trial in trials[::4]]
    assert all(map(same, together, backwards, strict=True))
    assert all(map(same, together[::4], alone, strict=True))


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 6},
        {"number": 1},
        {"stream": "target"},
        {"light": Light(HALF + np.float32(1e-6), 150)},
    ],
)
def test_noise_is_independent_whatever_differs(engine, change):
    trial, relay = Trial(engine.setup.flash(HALF), 5), engine.setup.cortex.cells["LGN_ON"]
    first, second = (
        set(
            map(
                tuple,
                np.stack(spikes, 1)[(spikes.cell >= relay.start) & (spikes.cell < relay.stop)],
            )
        )
        for spikes in engine.run([trial, replace(trial, **change)])
    )
    assert len(first) > 1000
    assert len(first & second) < 0.01 * len(first)


def test_trials_keep_no_trace_of_the_state_that_they_share(small_engine):
    """If they did, the population would rise and fall at the same times in each."""
    setup = small_engine.setup
    trials = [Trial(setup.flash(np.zeros((80, 80))), 0, number) for number in range(40)]
    steps = [s.step[setup.cell_bins[s.cell] >= 0] for s in small_engine.run(trials)]
    counts = np.array([np.bincount(step // 100, minlength=15) for step in steps])
    assert stats.kruskal(*counts.T).pvalue > 0.001


@njit
def draw_noise(steps, cells):
    noise = np.empty((steps, cells))
    for step in range(steps):
        for cell in range(cells):
            noise[step, cell] = equations.normal(equations.step_key(np.uint64(7), step), cell)
    return noise


def test_lgn_noise_is_white_and_gaussian():
    noise = draw_noise(2000, 2000)
    moments = [np.mean(noise**power) for power in (1, 2, 3, 4)]
    np.testing.assert_allclose(moments, [0, 1, 0, 3], atol=0.015)
    for lagged in (np.roll(noise, 1, 0), np.roll(noise, 1, 1), np.roll(noise, 256, 1)):
        assert abs(np.mean(noise * lagged)) < 0.003
    assert noise.mean(1).std() == pytest.approx(2000**-0.5, rel=0.06)


def test_depression_follows_its_differential_equations():
    ready, active, exact = np.float32(1), np.float32(0), np.array([1.0, 0, 0])
    flow = np.array([[0, 0, 1 / 30], [0, -1 / 3, 0], [0, 1 / 3, -1 / 30]])
    for interval_ms in (0, 2.1, 10, 0.6, 80):
        exact = np.linalg.matrix_power(np.eye(3) + flow * interval_ms / 1e6, 10**6) @ exact
        ready, active, released = equations.release_step(ready, active, interval_ms, 0.75, 30, 3)
        assert released == pytest.approx(0.75 * exact[0], rel=1e-4)
        exact += 0.75 * exact[0] * np.array([-1, 1, 0])


def test_cells_that_fire_flat_out_stay_within_the_buffers():
    populations = [
        Population("L23I", 300, lsv1m.INHIBITORY),
        Population("L23E", 1, lsv1m.EXCITATORY),
    ]
    distant = [(source, 0, 200, 1) for source in range(300)]
    cortex = WarmCortex(
        circuit(populations, [(Projection("L23I", "L23E", "inhibitory", 1, 30), distant)])
    )
    live = cortex.begin(0, key=0)
    spikes = live.drive(np.full((60, 300), 2e4, np.float32))
    assert np.bincount(spikes.cell).tolist() == [100] * 300
    assert 0.85 < live.state.flight_counts[0] / cortex.network.flight_capacity <= 1


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        (np.ones((24, 25)), "24 x 24"),
        (HALF * 3, r"\[0, 1\]"),
        (-HALF, r"\[0, 1\]"),
        (HALF * np.nan, "NaN"),
    ],
)
def test_a_pattern_that_the_leds_cannot_show_is_refused(engine, pattern, said):
    with pytest.raises(InputError, match=said):
        engine.rates_hz(pattern, seed=0)
