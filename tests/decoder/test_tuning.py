import numpy as np
import pytest

from decoder.antolik import Antolik
from decoder.limits import Limits
from decoder.tuning import OFFSETS_DEG, OrientationReadout, summarised, wrapped_deg
from simulation.samples import orientation_columns, see
from simulation.vision.eye import Eye
from simulation.vision.films import Grating


def tuned_map(setup, angle_deg, depth):
    """Each cell fires at 10 Hz, and by `depth` more or less as it prefers that angle or not."""
    cells = setup.mapped_cells
    rates = 10 + 10 * depth * np.cos(
        2 * (setup.cortex.orientation_rad[cells] - np.radians(angle_deg))
    )
    return np.bincount(setup.cell_bins[cells], rates, 80 * 80).reshape(1, 80, 80)


@pytest.mark.parametrize(("angle_deg", "depth"), [(0, 1), (30, 0.5), (179, 0.2)])
def test_a_known_tuning_is_read_back(small_engine, angle_deg, depth):
    readout = OrientationReadout(setup := small_engine.setup)
    tuning = readout.tuning(tuned_map(setup, angle_deg, depth), angle_deg)
    assert tuning.selectivity == pytest.approx(0.955 * depth, rel=0.03)  # the mean within 15°
    assert tuning.angle_error_deg < 0.5
    assert abs(wrapped_deg(tuning.decoded_deg - angle_deg)) == tuning.angle_error_deg
    expected_hz = 10 + 10 * depth * np.cos(2 * np.radians(OFFSETS_DEG))
    np.testing.assert_allclose(tuning.curve_hz[0], expected_hz, atol=depth)  # classes fill unevenly
    across = readout.tuning(tuned_map(setup, angle_deg, depth), angle_deg + 90)
    assert across.selectivity == pytest.approx(-tuning.selectivity)


def test_silence_and_a_lone_bin_give_numbers_and_angles_average_on_the_circle(small_engine):
    readout, region = OrientationReadout(setup := small_engine.setup), np.zeros((80, 80), bool)
    region[0, 0] = True
    for own in (None, region):
        assert all(
            np.isfinite(part).all() for part in readout.tuning(np.zeros((2, 80, 80)), 0, own)
        )
    pair = [readout.tuning(tuned_map(setup, angle, 1), 0) for angle in (10, 170)]
    assert abs(wrapped_deg(summarised([pair])["decoded_deg"])) < 0.5
    assert summarised([pair[:1], pair[1:]])["decoded_deg"] is None


def test_antoliks_protocol_lights_a_seen_gratings_columns_at_its_rate(small_engine):
    setup, eye = small_engine.setup, Eye(small_engine)
    decoder = Antolik.fit(small_engine, seed=0, progress=lambda _: None)
    target_hz = see(eye, eye.grating(Grating(60)), 4, seed=0)
    read, told = decoder.decode(target_hz), decoder.for_grating(60, target_hz)
    columns = orientation_columns(setup, np.radians(60))
    assert np.corrcoef([columns.ravel(), read.ravel(), told.ravel()]).min() > 0.9
    evoked_hz = small_engine.rates_hz(told, 6, seed=1)[0]
    assert evoked_hz.mean() == pytest.approx(target_hz.mean(), rel=0.25)
    tuning = OrientationReadout(setup).tuning(evoked_hz, 60)
    assert tuning.selectivity.mean() > 0.4
    assert tuning.angle_error_deg.mean() < 8
    assert decoder.for_grating(60, target_hz, Limits(0.01)).mean() <= 0.01
