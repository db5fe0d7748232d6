"""Fits to synthetic cells, through the importer."""

from dataclasses import replace

import numpy as np
import pytest

from encoder import anatomy, sessions
from encoder.baselines import pools_for
from encoder.fits import Fit
from encoder.fitting import EncoderCourse
from encoder.imports import Description, import_recording
from encoder.presets import PRESETS
from encoder.recordings import Recording
from learning.datasets import Split
from tests.support.cells import TRIAL_FRAMES, complex_cell, primate_bars

pytestmark = pytest.mark.slow
LAPTOP = PRESETS["laptop"]


def store(folder, frames, counts):
    import_recording(folder, lambda: frames, lambda: counts, Description(primate=True))
    return folder


def course(folders, folder, epochs, report=lambda *_: None, **more):
    architecture, settings = (
        replace(LAPTOP.architecture, stride=1),
        replace(LAPTOP.settings, epochs=epochs),
    )
    return EncoderCourse(folders, architecture, settings, folder, report, **more)


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    """Of two recordings, one with gaps."""
    folder, (frames, counts, _) = tmp_path_factory.mktemp("fit"), primate_bars(20, seed=1)
    counts = counts.astype(float)
    counts[500:1500, :10], frames[2000:2020] = np.nan, np.nan
    folders = store(folder / "a", *primate_bars(30)[:2]), store(folder / "b", frames, counts)
    course(folders, folder, 5).fit().save(folder / "fit")
    return Fit.open(folder / "fit")


def test_it_beats_the_quadratic_and_the_linear_model_of_cells_with_rectified_inputs(fit):
    gains = fit.mean_gains()
    assert gains["encoder"] > 1.03 * gains["gqm"]
    assert np.mean(fit.gains["encoder"] > fit.gains["gqm"]) > 0.7
    assert gains["encoder"] > gains["ln"] > 0.2
    assert gains["gqm"] > 0.2
    assert len(fit.gains["encoder"]) == 96


def test_the_quadratic_baseline_comes_near_a_quadratic_cell_with_fine_stripes(tmp_path):
    frames, counts, rates = complex_cell(40)
    recording = Recording(store(tmp_path / "a", frames, counts))
    fit = EncoderCourse(
        [recording.folder], LAPTOP.architecture, LAPTOP.settings, tmp_path, lambda *_: None
    ).fit()
    counts, rates = (
        each.reshape(-1, TRIAL_FRAMES)[recording.numbers(Split.TEST), recording.layout.lags - 1 :]
        for each in (counts, rates)
    )
    true_gain = (counts * np.log(rates / counts.mean()) - rates).sum() / counts.sum() + 1
    assert fit.mean_gains()["gqm"] > 0.85 * true_gain


def test_clouds_are_smooth_enough_to_be_pooled_and_white_noise_is_not(tmp_path):
    rng = np.random.default_rng(0)
    clouds, counts = sessions.clouds(2400, 16, rng), rng.poisson(1, 2400)
    assert pools_for(Recording(store(tmp_path / "a", clouds, counts))) == (2,)
    assert 1 in pools_for(Recording(store(tmp_path / "b", rng.random(clouds.shape), counts)))


def test_it_finds_on_and_off_units_of_both_pathways_in_push_pull(fit):
    core = fit.encoder.core
    units = anatomy.lgn_units(core, 1000 / 60, primate=True)
    assert sorted(f"{u.polarity} {u.pathway}" for u in units) == ["OFF M", "OFF P", "ON M", "ON P"]
    for unit in units:
        assert unit.peak_ms == pytest.approx({"M": 33, "P": 83}[unit.pathway], abs=18)
    kinds = [unit.kind for unit in anatomy.oriented_units(core, units)]
    assert sum(kind.startswith("push-pull") for kind in kinds) >= len(kinds) / 2
    assert {unit.pathway for unit in anatomy.lgn_units(core, 1000 / 60, primate=False)} == {""}


def test_a_cells_field_lies_at_its_place_and_delay(fit):
    for cell, lag in ((0, 2), (1, 5)):
        power = anatomy.preferred_stimulus(fit.encoder, 0, cell, (1, 24))[:, 0] ** 2
        assert abs(power.sum(1).argmax() - lag) <= 1
        assert abs(power.sum(0).argmax() - fit.encoder.readouts[0].places_px[cell, 1]) < 4


def test_the_eye_is_found_from_the_spikes(tmp_path):
    frames, counts, gaze = primate_bars(30, cells=64, jitter_px=1.5)
    folder = store(tmp_path / "a", frames, counts)
    fit = course([folder], tmp_path, 1, eye_rounds=3, baselines=False).fit()
    assert (fit.gazes_px[0] - gaze)[:, 1].std() < 0.5 * gaze[:, 1].std()
    assert np.isfinite(fit.gains["encoder"]).sum() == 16


def test_a_stopped_fit_ends_as_a_whole_one(tmp_path):
    def stop(stage, done, curve):
        if done > 0.6:
            raise KeyboardInterrupt

    folders = [store(tmp_path / "a", *primate_bars(10, cells=4)[:2])]
    with pytest.raises(KeyboardInterrupt):
        course(folders, tmp_path / "stopped", 2, stop, baselines=False).fit()
    resumed, whole = (
        course(folders, tmp_path / name, 2, baselines=False).fit() for name in ("stopped", "whole")
    )
    np.testing.assert_array_equal(resumed.gains["encoder"], whole.gains["encoder"])
