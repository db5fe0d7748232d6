from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulation.errors import InputError
from simulation.maps import Grid
from simulation.prosthesis.light import SOURCE_FLUX, LightTable, irradiance_mw_per_mm2
from simulation.prosthesis.opsin import look_up_currents, table_places, tabulate_currents
from simulation.prosthesis.optics import flux_matrix
from simulation.setups import Setup

TABLE = tabulate_currents(150, 50, 100)
LIGHT = LightTable.fitted()


def currents_pa(flux):
    return look_up_currents(TABLE, table_places(np.asarray(flux)))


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
    point, tile = (setup.flux(np.ones((24, 24)))[tiny.mapped_cells] for setup in (tiny, tiled))
    assert np.median(tile) == pytest.approx(np.median(point), rel=1e-4)
    assert tile.std() < 0.4 * point.std()


def test_intensity_scales_the_flux_and_only_opsin_cells_get_it(tiny):
    setup = Setup.build(replace(tiny.spec, max_intensity=0.5, opsin_populations=("L23E", "L23I")))
    flux, full = setup.flux(np.ones((24, 24))), tiny.flux(np.ones((24, 24)))
    np.testing.assert_allclose(flux[: len(full)], full / 2, rtol=1e-5)
    assert len(full) == tiny.cortex.cells["L23E"].stop
    assert np.median(flux[setup.cortex.cells["L23I"]]) > 1e15
    only_inhibitory = Setup.build(replace(tiny.spec, opsin_populations=("L23I",)))
    assert not only_inhibitory.flux(np.ones((24, 24)))[: len(full)].any()


def test_irradiance():
    assert irradiance_mw_per_mm2(SOURCE_FLUX) == pytest.approx(0.39, rel=1e-3)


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
