from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.conservation import share_at_cells
from simulation.errors import InputError
from simulation.maps import Grid
from simulation.prosthesis.physical import PhysicalOptics, footprint, stencil_shape
from simulation.prosthesis.spread import SOURCE_FLUX, LightTable
from simulation.setups import Setup
from simulation.spec import PRESETS, SetupSpec

RED, BLUE = LightTable.fitted(), LightTable.blue()
SPECS = st.builds(
    lambda pitch, fill, gap: SetupSpec(
        led_count=12,
        led_pitch_um=pitch,
        led_size_um=max(fill * pitch, 1),
        gap_um=gap,
        max_intensity=1,
    ),
    st.floats(15, 400),
    st.floats(0, 1),
    st.just(0.0) | st.floats(1, 60),
)


def only(spec, row, column):
    pattern = np.zeros((1, *spec.leds.shape), np.float32)
    pattern[0, row, column] = 1
    return pattern


def scattered(spec, rng, count=200):
    half_um = spec.leds.side_um / 2 + 500
    return np.stack([*rng.uniform(-half_um, half_um, (2, count)), rng.uniform(100, 400, count)])


@given(SPECS, st.sampled_from([RED, BLUE]), st.floats(100, 400))
def test_a_depth_gets_the_tables_share_of_what_an_led_emits_and_never_more(spec, light, depth_um):
    places, width = stencil_shape(spec, light)
    plane = Grid(places * (width + 2), spec.led_pitch_um / places)
    x_um, y_um = (axis.ravel() + spec.led_pitch_um / 2 for axis in plane.centres_um())
    optics = PhysicalOptics.of(light, spec, np.stack([x_um, y_um, 0 * x_um + depth_um]))
    arrived = optics.flux(only(spec, 5, 6)).sum(dtype=float) * plane.pitch_um**2
    share = arrived / (SOURCE_FLUX * spec.led_face_um**2)
    assert 0.2 < share < 1
    without_gap = footprint(light, 10 * np.rint(depth_um / 10)).sum()
    assert share == pytest.approx(without_gap, rel=0.04 if spec.gap_um else 1e-4)


@given(SPECS, st.integers(0, 11), st.integers(0, 11), st.integers(0, 99))
def test_one_leds_light_depends_on_no_other(spec, row, column, seed):
    rng = np.random.default_rng(seed)
    optics = PhysicalOptics.of(RED, spec, cells := scattered(spec, rng))
    one = only(spec, row, column)
    others = rng.random(one.shape, np.float32) * (1 - one)
    alone, without, together = optics.flux(np.concatenate([one, others, one + others]))
    np.testing.assert_allclose(together, alone + without, rtol=1e-4)
    wider = replace(spec, led_count=16)
    in_wider = PhysicalOptics.of(RED, wider, cells).flux(only(wider, row + 2, column + 2))
    np.testing.assert_allclose(in_wider[0], alone, rtol=1e-5)


@given(SPECS, st.integers(1, 9), st.integers(0, 99))
def test_the_transpose_carries_gradients_for_any_size_of_batch(spec, count, seed):
    rng = np.random.default_rng(seed)
    optics = PhysicalOptics.of(RED, spec, scattered(spec, rng))
    patterns, values = rng.random((count, 12, 12), np.float32), rng.random((count, 200), np.float32)
    forwards = (optics.flux(patterns) * values).sum(1, dtype=float)
    np.testing.assert_allclose((optics.transposed(values) * patterns).sum((1, 2)), forwards, 1e-4)


def test_the_light_is_the_table_summed_over_the_face_for_a_cell_within_5_um():
    spec = SetupSpec(led_count=9, led_pitch_um=60, led_size_um=40, max_intensity=2)
    rng = np.random.default_rng(0)
    cells, pattern = scattered(spec, rng), rng.random((1, 9, 9), np.float32)
    face_um = np.arange(-15, 16, 10)
    leds_um = (spec.leds.axis_um[:, None] + face_um).ravel()
    drives = np.kron(pattern[0], np.ones((4, 4)))
    expected = []
    for x_um, y_um, depth_um in cells.T:
        x_um, y_um = 10 * np.floor([x_um / 10, y_um / 10]) + 5
        apart_um = np.hypot(leds_um - x_um, -leds_um[:, None] - y_um)
        expected.append((drives * RED.at(10 * np.rint(depth_um / 10), apart_um)).sum())
    flux = PhysicalOptics.of(RED, spec, cells).flux(pattern)[0]
    np.testing.assert_allclose(flux, 2 * SOURCE_FLUX * np.array(expected), rtol=1e-4)


def test_the_share_that_reaches_the_cells_is_the_same_at_any_pitch_and_size(small_engine):
    cortex = small_engine.setup.cortex
    shares = [
        share_at_cells(
            cortex, SetupSpec(led_count=2400 // pitch, led_pitch_um=pitch, led_size_um=size)
        )
        for pitch in (30, 48, 100, 240)
        for size in (10, 25, pitch)
    ]
    np.testing.assert_allclose(shares[2::3], 0.6, rtol=0.01)  # filled
    np.testing.assert_allclose(
        shares, shares[2], rtol=0.1
    )  # few cells lie under small, sparse LEDs
    assert share_at_cells(cortex, PRESETS["small"]) > 2 * shares[2]


def test_blue_light_goes_less_deep_and_less_far_than_red():
    for depth_um in (100, 250, 400):
        blue, red = (footprint(light, depth_um) for light in (BLUE, RED))
        assert blue.sum() < 0.7 * red.sum()
        assert blue[:20].sum() / blue.sum() < 0.1 * red[:20].sum() / red.sum()
    # Kubelka and Munk's formula leaves 34% at 250 µm, along the axis.
    assert footprint(BLUE, 250).sum() == pytest.approx(0.34, abs=0.01)


def test_a_gap_blurs_the_light():
    peaks = [footprint(RED, 150, gap_um).max() for gap_um in (0, 0.01, 20, 200)]
    assert peaks[1] == pytest.approx(peaks[0], rel=1e-4)
    assert peaks[0] > 5 * peaks[2] > 50 * peaks[3]


@pytest.mark.parametrize("emitter", ["physical", "point"])
def test_a_shift_moves_the_light_and_the_decoders_view_of_it(tiny, emitter):
    spec = replace(tiny.spec, emitter=emitter)
    shifted = Setup.around(tiny.cortex, replace(spec, shift_um=(60, -30)))
    still = Setup.around(tiny.cortex, spec).prosthesis.flux(only(spec, 11, 12)[0])
    np.testing.assert_allclose(shifted.prosthesis.flux(only(spec, 10, 10)[0]), still, rtol=1e-5)
    rows, columns = shifted.spec.onto_leds()
    np.testing.assert_allclose(rows @ only(spec, 11, 12) @ columns.T, only(spec, 10, 10))
    np.testing.assert_allclose(shifted.spec.onto_map(only(spec, 10, 10)), only(spec, 11, 12))


def test_a_table_that_gains_light_is_refused(tiny):
    with pytest.raises(InputError, match=r"1\d\d% of the emitted light"):
        Setup.around(tiny.cortex, SetupSpec(), replace(RED, table=2 * RED.table))


def test_a_tile_emits_as_its_gain_says(tiny):
    tiled = Setup.around(tiny.cortex, replace(tiny.spec, emitter="tile"))
    filled = Setup.around(tiny.cortex, replace(tiny.spec, emitter="physical"))
    assert tiny.meter.led_mw == pytest.approx([0.39 * 0.01**2], rel=1e-3)
    assert filled.meter.led_mw == pytest.approx([0.39 * 0.03**2], rel=1e-3)
    assert filled.meter.led_mw / tiled.meter.led_mw == pytest.approx(5.2, rel=0.15)
