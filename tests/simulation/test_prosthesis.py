from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import odeint

from benchmarks.opsins import opened_by
from simulation.errors import InputError
from simulation.light import Light
from simulation.maps import Grid
from simulation.prosthesis.conventions import flux_matrix
from simulation.prosthesis.flash_response import FLUXES, flash_response_pa
from simulation.prosthesis.spread import SOURCE_FLUX, LightTable, irradiance_mw_per_mm2
from simulation.setups import Setup
from simulation.spec import SetupSpec

FLASH = Light.flash(np.ones((1, 1)), SetupSpec())
LIGHT = LightTable.fitted()


def currents_pa(flux, light=FLASH):
    return opened_by(flux, light).pa


def solved_pa(fluxes):
    """One cell's current as Mozaik finds it: by odeint, with the flux interpolated between ms."""
    times = np.arange(len(fluxes), dtype=float)

    def change(state, time):
        (c1, o1, c2, o2, slow), flux = state, np.interp(time, times, fluxes)
        a, b, across = 5.4965e-18 * flux * c1, 3.59865e-18 * flux * c2, 9.68e-20 * flux * c1
        back = (7.19e-19 * flux + 1e-7) * c2
        return [
            0.125 * o1 + back + 3e-6 * slow - a - across,
            a - 0.125 * o1,
            0.015 * o2 + across - b - back,
            b - 0.0151 * o2,
            1e-4 * o2 - 3e-6 * slow,
        ]

    states = odeint(change, [0.2, 0, 0.8, 0, 0], times, hmax=1, rtol=1e-6, atol=1e-10)
    return 24 * (17.2 * states[:, 1] + 2.9 * states[:, 3])


@pytest.fixture(scope="module")
def mozaik(shared_data):
    folder = shared_data / "mozaik-reference"
    table = np.load(folder / "light_table_lsd10.npz")
    light = LightTable(table["table"], table["depth_um"], table["radius_um"])
    return light, np.load(folder / "optics_asymmetric_image.npz")


def mozaik_flux(light, run, size, pitch):
    """Our flux for Mozaik's LEDs, whose axes are (+x, +y), and which cells are inside the array."""
    pattern = run[f"led_{size}_{pitch}"].T[::-1]
    positions = np.stack([run["x_um"], run["y_um"], run["depth_um"]])
    matrix = flux_matrix(light, Grid(len(pattern), pitch), "point", positions)
    return matrix @ pattern.ravel(), np.abs(positions[:2]).max(0) <= size / 2


def test_opsin_currents_match_mozaik(shared_data):
    path = shared_data / "mozaik-reference" / "chr_step_current.csv"
    expected = 1000 * np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:]
    flux = [1e13, 1e14, 3e14, 1e15, 3e15, 1e16, 3e16, 1e17, 3e17, 1e18]
    np.testing.assert_allclose(currents_pa(flux), expected, rtol=0.01, atol=1e-3)


@pytest.mark.parametrize("brightest", [1e15, 5e16, 1e18, 2e19])
def test_the_flash_played_as_a_film_gives_the_flashs_exact_currents(brightest):
    film, chosen = Light(np.array([0, 1, 0]).reshape(3, 1, 1), 50), brightest >= FLUXES
    exact_pa = flash_response_pa(150, 50, 100)[:, chosen]
    np.testing.assert_allclose(currents_pa(FLUXES[chosen], film), exact_pa, rtol=0.01, atol=1e-6)
    np.testing.assert_array_equal(currents_pa(FLUXES[chosen], film), currents_pa(FLUXES[chosen]))


@pytest.mark.parametrize("flux", [1e14, 1e16, 6e16, 1e18])
@pytest.mark.parametrize(("rate_hz", "width_ms"), [(10, 20), (40, 5), (300, 1)])
def test_a_pulse_train_gives_mozaiks_currents(flux, rate_hz, width_ms):
    train = Light(np.ones((1, 1)), 300).pulsed(rate_hz, width_ms)
    expected_pa = solved_pa(flux * train.gate)
    np.testing.assert_allclose(currents_pa([flux], train)[:, 0], expected_pa, rtol=0.01, atol=1e-4)


def test_the_opsin_changes_slowly_over_a_minute_of_darkness_and_light_as_mozaiks_does():
    drives = np.array([0, 0, 0, 0, 1, 0.2])
    ours_pa = currents_pa([1e16], Light(drives.reshape(-1, 1, 1), 10_000))[:, 0]
    np.testing.assert_allclose(
        ours_pa, solved_pa(1e16 * np.repeat(drives, 10_000)), rtol=0.002, atol=1e-6
    )


@pytest.mark.parametrize(("size", "pitch"), [(3360, 30), (3000, 10), (3300, 30)])
def test_flux_matches_mozaik_inside_the_array(mozaik, size, pitch):
    flux, inside = mozaik_flux(*mozaik, size, pitch)
    expected = mozaik[1][f"flux_{size}_{pitch}"]
    assert np.count_nonzero(expected[inside]) > 400
    np.testing.assert_allclose(flux[inside], expected[inside], rtol=1e-4, atol=1e6)


def test_picture_to_current_matches_mozaik(mozaik):
    flux, inside = mozaik_flux(*mozaik, 3360, 30)
    cells = mozaik[1]["current_3360_30_neuron_index"]
    expected = 1000 * mozaik[1]["current_3360_30_nA"][inside[cells]]
    np.testing.assert_allclose(
        currents_pa(flux[cells[inside[cells]]]).T, expected, rtol=0.01, atol=1e-3
    )


def test_the_fitted_formula_gives_the_tables_full_field_flux(mozaik):
    positions = np.stack([np.ones(31), np.ones(31), np.arange(100.0, 401, 10)])
    fitted, measured = (
        flux_matrix(light, Grid(41, 30), "point", positions).sum(axis=1)
        for light in (LIGHT, mozaik[0])
    )
    np.testing.assert_allclose(fitted, measured, rtol=0.08)


def test_no_light_gives_no_current_and_more_gives_more():
    currents = currents_pa([0, *np.geomspace(1e12, 1e18, 40)])
    assert not currents[:, 0].any()
    assert not currents[:50].any()
    assert (np.diff(currents[99]) > 0).all()


def test_a_cell_beyond_the_array_gets_only_scattered_light():
    x_um = np.array([290.0, 320, 400, 900])
    flux = flux_matrix(
        LIGHT, Grid(20, 30), "point", np.stack([x_um, 0 * x_um, 0 * x_um + 400])
    ).sum(axis=1)
    assert flux[0] > flux[1] > flux[2] > flux[3] == 0


@given(
    row=st.integers(0, 11), column=st.integers(0, 11), emitter=st.sampled_from(["point", "tile"])
)
def test_an_led_lights_the_cell_beneath_it_most(row, column, emitter):
    leds = Grid(12, 30)
    x_um, y_um = (axis.ravel() for axis in leds.centres_um())
    matrix = flux_matrix(LIGHT, leds, emitter, np.stack([x_um, y_um, 0 * x_um + 200]))
    assert matrix[:, [row * 12 + column]].toarray().argmax() == row * 12 + column


def test_tiles_keep_the_median_flux_and_lose_the_narrow_beam(tiny):
    tiled = Setup.build(replace(tiny.spec, emitter="tile"))
    point, tile = (
        setup.prosthesis.flux(np.ones((24, 24)))[tiny.mapped_cells] for setup in (tiny, tiled)
    )
    assert np.median(tile) == pytest.approx(np.median(point), rel=1e-4)
    assert tile.std() < 0.4 * point.std()


def test_intensity_scales_the_flux_and_only_opsin_cells_get_it(tiny):
    setup = Setup.build(replace(tiny.spec, max_intensity=0.5, opsin_populations=("L23E", "L23I")))
    flux, full = setup.prosthesis.flux(np.ones((24, 24))), tiny.prosthesis.flux(np.ones((24, 24)))
    np.testing.assert_allclose(flux[: len(full)], full / 2, rtol=1e-5)
    assert len(full) == tiny.cortex.cells["L23E"].stop
    assert np.median(flux[setup.cortex.cells["L23I"]]) > 1e15
    only_inhibitory = Setup.build(replace(tiny.spec, opsin_populations=("L23I",)))
    assert not only_inhibitory.prosthesis.flux(np.ones((24, 24)))[: len(full)].any()


def test_irradiance():
    assert irradiance_mw_per_mm2(SOURCE_FLUX, 590) == pytest.approx(0.39, rel=1e-3)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"table": LIGHT.table.T}, "shaped"),
        ({"table": -LIGHT.table}, "negative"),
        ({"table": LIGHT.table * np.nan}, "finite"),
        ({"depth_um": LIGHT.depth_um[::-1]}, "ascending"),
    ],
)
def test_a_bad_light_table_is_refused(change, said):
    with pytest.raises(InputError, match=said):
        replace(LIGHT, **change)
