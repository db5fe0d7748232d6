from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulation.cortex import lsv1m
from simulation.engines.native import NativeEngine
from simulation.errors import InputError
from simulation.vision.eye import Eye
from simulation.vision.films import Film, Grating
from simulation.vision.retina import BLANK_PA, Retina


def spelt_out(film, x_deg, y_deg):
    """An ON cell's current by the model's definition: sums over its window and its lags.

    Each of the window's 60 x 60 pixels is split in nine, since the retina integrates over them.
    """

    def lobe(t, height, rate, onset, order):
        return height * np.exp(
            order * np.log(rate * (t - onset) / order) + order - rate * (t - onset)
        )

    def course(t):
        first = lobe(t, 0.979516, 1.095625, -83.501129, 124.130728)
        return first - lobe(t, 0.202640, 0.274145, -135.830829, 64.731311)

    offsets, lags = (np.arange(180) - 89.5) * 0.05 / 3, 7.0 * np.arange(29)[:, None, None]
    squared = offsets**2 + offsets[:, None] ** 2
    kernel = np.exp(-squared / (2 * 0.103253**2)) * course(lags)
    kernel -= 0.032473 * np.exp(-squared / (2 * 0.461558**2)) * course(lags - 6)
    kernel /= 60 * 60 * 29
    mean = kernel.mean((1, 2), keepdims=True)
    padded = np.pad(100 * film.frames, ((0, 0), (99, 99), (99, 99)), constant_values=50)
    rows, columns = (
        np.floor((centre + offsets) / film.pixel_deg + side / 2).astype(int)
        for centre, side in zip((-y_deg, x_deg), padded.shape[1:], strict=True)
    )
    seen = [np.full((180, 180), 50.0)] * 28
    for time_ms in range(0, film.duration_ms, 7):
        seen.append(padded[int(time_ms // film.frame_ms)][np.ix_(rows, columns)])
        window = np.array(seen[:-30:-1])
        luminance = (mean * window.mean((1, 2), keepdims=True)).sum()
        contrast = ((kernel - mean) * window / 50).sum() / 9
        yield 6000 * (
            0.5 * contrast / (abs(contrast) + 7e-4) + 0.01 * luminance / (abs(luminance) + 1e-8)
        )


def test_a_blank_screen_gives_the_lgn_its_bias():
    assert pytest.approx(lsv1m.LGN_ON.bias_pa, abs=0.05) == BLANK_PA


@settings(max_examples=10)
@given(
    seed=st.integers(0, 99),
    frames=st.integers(1, 14),
    frame_ms=st.sampled_from([5, 7, 16.5, 40]),
    place=st.tuples(st.integers(-25, 25), st.integers(-25, 25)),
)
def test_the_filter_follows_its_definition(seed, frames, frame_ms, place):
    film = Film(np.random.default_rng(seed).random((frames, 12, 16)), frame_ms, 0.2)
    x_deg, y_deg = (np.full(2, 0.05 * steps) for steps in place)
    retina, times_ms = Retina(x_deg, y_deg, np.array([1, -1])), np.arange(0, film.duration_ms, 7)
    on_pa, off_pa = retina.currents_pa(film, times_ms, retina.blank_memory()).T
    np.testing.assert_allclose(on_pa + BLANK_PA, list(spelt_out(film, x_deg[0], y_deg[0])), atol=4)
    np.testing.assert_array_equal(off_pa, -on_pa)


def test_a_white_patch_excites_the_on_cells_under_it(engine):
    eye, cortex, picture = Eye(engine), engine.setup.cortex, np.full((19, 19), 0.5)
    picture[3:7, 12:16] = 1
    spikes = np.concatenate([each.cell for each in eye.watch([eye.picture(picture)], 4, seed=0)])
    counts = np.bincount(spikes, minlength=cortex.cell_count)
    under = np.hypot(cortex.x_um - 450, cortex.y_um - 450) < 150
    for name, (low, high) in {"LGN_ON": (2, 20), "LGN_OFF": (0, 0.7)}.items():
        own, lit = counts[cortex.cells[name]], under[cortex.cells[name]]
        assert low < own[lit].mean() / own[~lit].mean() < high


def test_a_grating_excites_the_columns_of_its_orientation(small_engine):
    eye, cortex = Eye(small_engine), small_engine.setup.cortex
    films = [eye.grating(Grating(angle), 500) for angle in (30, 120)]
    first, second = (
        np.bincount(spikes.cell, minlength=cortex.cell_count) for spikes in eye.watch(films, seed=0)
    )
    for name in ("L4E", "L23E"):
        cells = cortex.cells[name]
        matching = np.cos(2 * (cortex.orientation_rad[cells] - np.radians(30))) > 0.9
        assert first[cells][matching].mean() > 3 * second[cells][matching].mean()


def test_a_films_frames_add_up_to_its_trial(engine):
    eye = Eye(engine)
    film = Film.covering(np.random.default_rng(0).random((6, 9, 9)), 25, eye.field_deg)
    (spikes,) = eye.watch([film], seed=1)
    whole_hz = engine.setup.activity_map(spikes.cell)
    np.testing.assert_allclose(engine.play(None, seed=1, film=film).mean(0)[0], whole_hz, rtol=1e-5)


def test_an_imported_model_cannot_see_with_our_retina(tiny):
    with pytest.raises(InputError, match="retina was not imported"):
        Eye(NativeEngine(replace(tiny, mozaik_model=np.zeros(1, np.uint8))))
