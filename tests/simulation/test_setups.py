import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pynwb
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nwbinspector import Importance, inspect_nwbfile

from simulation import spike_views, storage
from simulation.engines.native import NativeEngine
from simulation.errors import InputError
from simulation.maps import MAX_RATE_HZ, Grid, fit_picture, sampling_matrix
from simulation.nwb import write_nwb
from simulation.prosthesis.conventions import ConventionalOptics
from simulation.setups import Setup
from simulation.spec import PRESETS, SetupSpec
from simulation.trials import Trial

PATTERN = np.full((24, 24), 0.6)


def test_a_stored_setup_is_mapped_and_gives_the_same_trials(tiny, engine, tmp_path):
    tiny.save(tmp_path / "tiny")
    opened = Setup.open(tmp_path / "tiny")
    assert isinstance(opened.cortex.slots.base, np.memmap)
    assert opened.spec == tiny.spec
    assert replace(opened).fingerprint == opened.fingerprint == tiny.fingerprint
    np.testing.assert_array_equal(
        NativeEngine(opened).rates_hz(PATTERN, seed=1), engine.rates_hz(PATTERN, seed=1)
    )


def test_any_change_shows_in_the_fingerprint(tiny):
    assert replace(tiny, spec=replace(tiny.spec, blank_ms=200)).fingerprint != tiny.fingerprint
    brighter = replace(
        tiny.prosthesis, optics=(ConventionalOptics(tiny.prosthesis.optics[0].matrix * 2),)
    )
    assert replace(tiny, prosthesis=brighter).fingerprint != tiny.fingerprint


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "description.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="newer"):
        Setup.open(tmp_path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    storage.save_arrays(tmp_path / "a.npz", {"x": np.arange(3)})
    with pytest.raises(ValueError, match="pickle"):
        storage.save_arrays(tmp_path / "a.npz", {"x": np.array([object()])})
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]
    assert storage.load_arrays(tmp_path / "a.npz")["x"].tolist() == [0, 1, 2]


def test_a_setup_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match=r"needs about .* GB"):
        Setup.build(SetupSpec(sheet_um=10_000, density_per_mm2=20_000))


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"led_count": 80.5}, "whole number"),
        ({"sheet_um": float("nan")}, "Side of the sheet, µm"),
        ({"seed": True}, "Seed"),
        ({"seed": 10**400}, "Seed"),
        ({"emitter": "laser"}, "point, tile"),
        ({"opsin_populations": ["L4E"]}, "L23E, L23I"),
        ({"opsin_populations": 3}, "L23E, L23I"),
        ({"light_off_ms": 200}, "Light off at, ms.*Recorded, ms.*200 and 150"),
        ({"light_on_ms": 100}, "Light on at, ms.*Light off at, ms.*100 and 100"),
        ({"colour": 1}, "colour"),
        ({"led_size_um": 31}, "do not fit at a pitch of 30"),
        ({"led_size_um": 0}, "Side of an LED"),
        ({"emitter": "tile", "gap_um": 10}, "Only the physical"),
        ({"shift_um": [1]}, "two numbers"),
        ({"shift_um": [1, float("nan")]}, "two numbers"),
        ({"expressing": 60}, "Share of cells"),
        ({"efficiency": None}, "power that is light"),
    ],
)
def test_bad_settings_are_named(values, said):
    with pytest.raises(InputError, match=said):
        SetupSpec.from_dict(values)


@pytest.mark.parametrize(
    ("changes", "emitter"),
    [
        ({"led_pitch_um": 100}, "physical"),
        ({"led_count": 40}, "physical"),
        ({"led_size_um": 10}, "physical"),
        ({"gap_um": 10}, "physical"),
        ({"led_pitch_um": 100, "emitter": "tile"}, "tile"),
        ({"led_pitch_um": 30.0, "led_size_um": 30}, "point"),
        ({"max_intensity": 3, "opsins": ["chr2"], "shift_um": [5, 5], "seed": 2}, "point"),
    ],
)
def test_another_array_gets_physical_light_unless_a_convention_is_named(changes, emitter):
    assert PRESETS["small"].changed(changes).emitter == emitter


def test_the_thesiss_setups_hash_only_the_settings_that_they_always_had():
    assert list(PRESETS["small"].identity.values()) == [
        *(3000.0, 1500.0, 1, 80, 30.0, 1.0, "point", ("L23E",), 80, 30.0, 150, 150, 50, 100)
    ]
    assert replace(PRESETS["small"], efficiency=0.2).identity["efficiency"] == 0.2


def test_an_array_or_a_map_wider_than_its_sheet_gets_a_warning():
    assert not any(spec.warnings for spec in (*PRESETS.values(), SetupSpec(sheet_um=2400)))
    (array,), (grid,) = SetupSpec(led_count=101).warnings, SetupSpec(bin_um=40).warnings
    assert array.startswith("The LED array is 3030 µm wide, but the sheet is only 3000 µm.")
    assert grid.startswith("The map is 3200 µm wide")


def test_the_maps_of_wide_bins_under_strong_light_are_targets(tiny):
    spec = replace(tiny.spec, led_count=30, map_bins=12, bin_um=400, max_intensity=100)
    engine = NativeEngine(Setup.around(tiny.cortex, spec))
    rates_hz = engine.rates_hz(np.ones(spec.leds.shape), seed=0)
    assert spec.check_targets(rates_hz).max() > MAX_RATE_HZ
    with pytest.raises(InputError, match="not rates in Hz"):
        spec.check_targets(np.full(spec.grid.shape, 1e6))
    with pytest.raises(InputError, match="can hold 10000 Hz"):
        tiny.spec.check_targets(np.full(tiny.spec.grid.shape, 10_001))


@pytest.mark.parametrize("bin_um", [10, 30, 60, 150, 400])
def test_no_bins_cells_can_fire_past_the_limit_on_rates(tiny, bin_um):
    setup = replace(tiny, spec=replace(tiny.spec, bin_um=bin_um))
    (mapped,) = (each for each in tiny.cortex.populations if each.name == "L23E")
    every_cell_flat_out = setup.activity_map(setup.mapped_cells, mapped.neuron.refractory_ms)
    setup.spec.check_targets(every_cell_flat_out)


@pytest.mark.parametrize("populations", [("L23E",), ("L23I",), ("L23E", "L23I")])
def test_the_flux_is_reported_at_the_cells_with_the_opsin(tiny, populations):
    spec, cortex = replace(tiny.spec, opsin_populations=populations), tiny.cortex
    setup = Setup.around(cortex, spec)
    cells = np.concatenate([np.arange(cortex.cell_count)[cortex.cells[n]] for n in populations])
    flux = setup.prosthesis.flux(PATTERN)[
        cells[spec.grid.bin_of(cortex.x_um[cells], cortex.y_um[cells]) >= 0]
    ]
    used = setup.light_used(setup.flash(PATTERN))
    assert used["mean_flux_photons_per_s_cm2"] == pytest.approx(flux.mean(), rel=1e-5)
    assert used["peak_flux_photons_per_s_cm2"] == flux.max() > 0


def test_a_spike_lands_in_its_cells_bin_with_row_0_on_top(tiny):
    cortex, cells = tiny.cortex, tiny.mapped_cells
    cell = cells[np.argmax(cortex.y_um[cells] - cortex.x_um[cells])]
    rates_hz = tiny.activity_map(np.array([cell, cell, cell, cortex.cells["L4E"].start]))
    assert rates_hz[:2, :2].sum() == rates_hz.sum() == pytest.approx(3 / 0.15)


@given(count=st.integers(1, 60), pitch_um=st.floats(5, 200))
def test_every_centre_lies_in_its_own_bin(count, pitch_um):
    grid = Grid(count, pitch_um)
    assert grid.bin_of(*grid.centres_um()).ravel().tolist() == list(range(count**2))


@given(old=st.integers(8, 60), new=st.integers(8, 60), sigma_um=st.floats(0, 200))
def test_resampling_keeps_a_uniform_map_uniform(old, new, sigma_um):
    matrix = sampling_matrix(Grid(old, 1200 / old), Grid(new, 1200 / new), sigma_um)
    np.testing.assert_allclose(matrix.sum(1), 1, rtol=1e-5)


@given(side=st.integers(24, 200), seed=st.integers(0, 99))
def test_fitting_a_picture_keeps_its_mean(side, seed):
    picture = np.random.default_rng(seed).random((side, side))
    assert fit_picture(picture, Grid(24, 30)).mean() == pytest.approx(picture.mean(), abs=0.01)


def test_the_film_and_the_rates_account_for_every_spike(tiny, engine):
    (spikes,) = engine.run([Trial(tiny.flash(PATTERN), 0)])
    frames = spike_views.film(tiny, spikes, 150)
    np.testing.assert_allclose(
        np.mean([f.rates_hz for f in frames], 0), tiny.activity_map(spikes.cell), rtol=1e-5
    )
    total = sum(
        spike_views.population_rate(spike_views.of_population(tiny, spikes, p.name), p.count, 150)[
            1
        ].mean()
        * p.count
        * 0.15
        for p in tiny.cortex.populations
    )
    assert total == pytest.approx(len(spikes.cell))


def test_nwb_holds_every_spike_in_seconds_with_its_cells_position(tiny, engine, tmp_path):
    trials, path = (
        list(engine.run([Trial(tiny.flash(PATTERN), 0), Trial(tiny.flash(PATTERN), 1)])),
        tmp_path / "a.nwb",
    )
    with path.open("w+b") as file:
        write_nwb(
            file,
            tiny,
            tiny.flash(PATTERN),
            trials,
            description="test",
            started=datetime(2027, 1, 1, tzinfo=UTC),
        )
    assert not pynwb.validate(path=str(path))
    assert not list(inspect_nwbfile(path, importance_threshold=Importance.CRITICAL))
    cell = int(np.bincount(trials[1].cell).argmax())
    with pynwb.NWBHDF5IO(path) as reader:
        nwb = reader.read()
        assert nwb.trials["light_on_time"][:].tolist() == [0.2, 0.5]
        shown = nwb.stimulus["led_frame"]
        assert shown.timestamps[:].tolist() == [0.2, 0.25, 0.5, 0.55]
        assert shown.data[:].tolist() == [0, -1, 0, -1]
        np.testing.assert_allclose(nwb.stimulus["led_drives"]["drives"][:], [PATTERN])
        assert len(nwb.units.spike_times.data) == sum(len(spikes.cell) for spikes in trials)
        starts = nwb.trials["start_time"][:]
        expected = [
            t + s.time_ms[s.cell == cell] / 1000 for t, s in zip(starts, trials, strict=True)
        ]
        np.testing.assert_allclose(nwb.units["spike_times"][cell], np.concatenate(expected))
        assert nwb.units["y_um"][cell] == tiny.cortex.y_um[cell]
        assert nwb.units["population"][0] == "L23E"
