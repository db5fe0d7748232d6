"""Light that varies in time, and runs that are stepped."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulation.engines.native import NativeEngine
from simulation.engines.nest import NestEngine
from simulation.errors import InputError
from simulation.frames import frame_edges
from simulation.light import DARK, Light, Timing
from simulation.mozaik.engine import MozaikEngine
from simulation.samples import letter_f
from simulation.setups import Setup
from simulation.trials import Spikes, Trial
from simulation.vision.films import Film
from tests.simulation.test_native import same
from tests.support.circuits import micro_setup

ON = np.ones((24, 24))


@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    cuts=st.sets(st.integers(1, 129), max_size=8),
    dark_ms=st.sampled_from([0, 1, 37, 60]),
    sees=st.booleans(),
)
def test_a_run_cut_into_any_steps_gives_the_spikes_of_the_run_in_one_piece(
    engine, seed, cuts, dark_ms, sees
):
    rng, keys = np.random.default_rng(seed), [seed, 2**64 - 1 - seed]
    drives = np.repeat(rng.random((2, 26, 24, 24)) * rng.random((2, 26, 1, 1)), 5, 1)
    drives[0, :dark_ms] = 0
    pictures = np.repeat(rng.random((13, 9, 9)), 10, 0)

    def shown(start, stop):
        lights = [Light(own[start:stop], 1) if own[start:stop].any() else None for own in drives]
        return lights, Film(pictures[start:stop], 1, 0.2) if sees else None

    whole, run = engine.start(keys).advance(*shown(0, 130)), engine.start(keys)
    edges = pairwise([0, *sorted(cuts), 130])
    parts = [run.advance(*shown(start, stop)) for start, stop in edges]
    assert run.now_ms == 130
    assert all(map(same, whole, map(Spikes.joined, zip(*parts, strict=True)), strict=True))
    assert not same(*whole)


def test_whole_trials_parts_and_steps_agree_whatever_the_batch(tiny, engine):
    light = Light(np.random.default_rng(0).random((15, 24, 24)), 1000 / 30).pulsed(40, 10)
    trials = [Trial(light, 1, number) for number in range(3)]
    whole, parts = list(engine.run(trials)), list(NativeEngine(tiny, 2).run_in_parts(trials))
    assert [part.until_ms for part in parts if part.trial == 2] == [200, 400, 500]
    for number, trial in enumerate(trials):
        assert same(whole[number], Spikes.joined([p.spikes for p in parts if p.trial == number]))
        assert same(whole[number], *engine.start([trial.key]).advance(light))


def test_a_spike_at_59_s_is_at_59_s():
    setup = micro_setup()
    drives = np.zeros((60, 8, 8))
    drives[59] = 1
    (spikes,) = (engine := NativeEngine(setup)).run([Trial(Light(drives, 1000), 0)])
    lit = spikes.cell < 10
    counts = np.bincount(spikes.step[lit] // 10_000, minlength=60)
    assert counts[59] > 3 * counts[:59].max()
    assert 59_990 < spikes.time_ms.max() <= 60_000
    assert engine.play(Light(drives, 1000), seed=0).sum((1, 2, 3)).tolist() == counts.tolist()


def test_a_film_evokes_each_frame_in_its_time_and_place(tiny, engine):
    left = np.repeat([[1] * 12 + [0] * 12], 24, 0)
    rates_hz = engine.play(Light(np.array([left, 0 * left, 0 * left, 1 - left]), 100), 8, seed=0)
    assert rates_hz.shape == (4, 8, 24, 24)
    on_left, on_right = (half.mean((1, 2, 3)) for half in np.split(rates_hz, 2, -1))
    assert on_left[0] > 2 * max(on_right[0], on_left[2])
    assert on_right[3] > 2 * max(on_left[3], on_right[2])


def test_light_and_vision_act_together(tiny, engine):
    def counts(light, film):
        spikes = engine.start(range(4)).advance(light, film, duration_ms=150)
        every = np.bincount(np.concatenate([s.cell for s in spikes]), minlength=cortex.cell_count)
        return every[cortex.cells["L23E"]].sum(), every[cortex.cells["LGN_ON"]].sum()

    cortex, light, white = tiny.cortex, Light(ON, 150), Film(np.ones((1, 4, 4)), 150, 0.3)
    (both, relayed), (seen, only_seen) = counts(light, white), counts(None, white)
    assert relayed == only_seen > 1.3 * counts(light, None)[1]
    assert both > 2 * seen


def test_setups_on_one_cortex_share_its_warm_state(tiny, engine):
    other = Setup.around(tiny.cortex, replace(tiny.spec, led_count=12, led_pitch_um=60))
    assert NativeEngine(other).cortex is engine.cortex


@given(rate_hz=st.floats(0.5, 160), width_ms=st.integers(1, 5), duration_ms=st.integers(1, 3000))
def test_pulses_keep_their_width_and_do_not_drift(rate_hz, width_ms, duration_ms):
    gate = Light(np.ones((1, 1)), duration_ms).pulsed(rate_hz, width_ms).gate
    onsets, ends = np.flatnonzero(np.diff(np.r_[0, gate, 0])).reshape(-1, 2).T
    np.testing.assert_allclose(onsets, np.arange(len(onsets)) * 1000 / rate_hz, atol=0.5001)
    assert (np.minimum(onsets + width_ms, duration_ms) == ends).all()
    assert onsets[-1] + 1000 / rate_hz > duration_ms - 1.001


@given(frame_ms=st.floats(1, 100), count=st.integers(1, 200))
def test_every_frame_is_shown_and_counted_within_half_a_millisecond_of_its_time(frame_ms, count):
    light = Light(np.ones((count, 1, 1)), frame_ms)
    starts_ms = np.searchsorted(light.frames, np.arange(count))
    assert np.unique(light.frames).tolist() == list(range(count))
    np.testing.assert_allclose(starts_ms, np.arange(count) * frame_ms, atol=0.5001)
    edges = frame_edges(light.duration_ms, frame_ms)
    np.testing.assert_allclose(edges / 10, np.arange(count + 1) * frame_ms, atol=0.5001)


def test_a_timing_makes_a_flash_a_held_pattern_a_train_or_a_film(tiny):
    spec, letter = tiny.spec, letter_f(tiny.spec.leds)
    assert Timing().light(letter, spec).is_flash(spec)
    assert Timing(duration_ms=150).light(letter, spec).frames.tolist() == [0] * 150
    train = Timing(10, 1000, 20, 5).light(letter, spec)
    assert (train.duration_ms, np.count_nonzero(train.frames != DARK)) == (1000, 100)
    np.testing.assert_allclose(train.mean_drives()[0], letter / 10)
    film = Timing(20).light(np.array([letter, 0 * letter])[:, None], spec)
    assert not film.is_flash(spec)
    assert tiny.light_used(film)["mean_drive"] == pytest.approx(letter.mean() / 2)


@pytest.mark.parametrize(
    ("drives", "timing", "said"),
    [
        (np.ones((3, 24, 24)), Timing(), "length of one frame"),
        (np.ones((3, 24, 24)), Timing(10, 30), "no duration"),
        (np.ones((61, 24, 24)), Timing(1000), "60 s at most"),
        (np.ones((3, 24, 24)), Timing(0.5), "1 ms or more"),
        (np.ones((3, 24, 24)), Timing(np.nan), "1 ms or more"),
        (np.ones((3, 2, 24, 24)), Timing(10), "2 colours"),
        (np.ones((3, 24, 25)), Timing(10), "24 x 24"),
        (np.ones(24), Timing(), "shaped"),
        (2 * ON, Timing(), r"\[0, 1\]"),
        (ON * np.nan, Timing(), "NaN"),
        (ON, Timing(duration_ms=0), "1 ms or more"),
        (ON, Timing(pulse_hz=10, pulse_ms=5), "needs a duration"),
        (ON, Timing(duration_ms=100, pulse_hz=10), "both its rate and"),
        (ON, Timing(None, 100, 200, 5), "up to 166.7 Hz"),
        (ON, Timing(None, 100, 10, 2.5), "whole number"),
    ],
)
def test_light_that_cannot_be_shown_is_refused(tiny, drives, timing, said):
    with pytest.raises(InputError, match=said):
        timing.light(drives, tiny.spec)


def test_a_bad_step_is_refused_and_leaves_the_run_as_it_was(engine):
    run, film = engine.start([1, 2]), Film(np.ones((1, 4, 4)), 20, 0.3)
    for bad in ([Light(ON, 5)], ON, Light(np.ones((3, 3)), 5)):
        with pytest.raises(InputError):
            run.advance(bad, film)
    with pytest.raises(InputError, match="advances by 1 to"):
        run.advance()
    fresh = engine.start([1, 2]).advance(film=film)
    assert all(map(same, run.advance(film=film), fresh, strict=True))
    with pytest.raises(InputError, match="a key for each trial"):
        engine.start([-1])


def test_the_slow_engines_say_what_they_cannot_do(tiny):
    for slow in (NestEngine(tiny), MozaikEngine(tiny)):
        with pytest.raises(InputError, match="whole trials only"):
            slow.start([0])
    with pytest.raises(InputError, match="only one pattern under its setup's flash"):
        MozaikEngine(tiny).play(Light(ON, 150), seed=0)
    with pytest.raises(InputError, match="has no eye"):
        NestEngine(tiny).play(None, seed=0, film=Film(np.ones((1, 4, 4)), 20, 0.3))
