"""Small files in layouts that are easily misread, from ../shared/faults/files."""

import numpy as np
import pytest

from simulation.errors import InputError

IN_HZ = {"time_unit": "ms", "population": "cortex"}


@pytest.fixture(scope="module")
def opened(shared_data, convert):
    if not (folder := shared_data.parent / "faults" / "files").is_dir():
        pytest.skip("../shared/faults/files is missing")

    def open_file(name, positions=None, **choices):
        positions = positions and (folder / positions).read_bytes()
        return convert(name, (folder / name).read_bytes(), positions, **choices)[0][0]

    return open_file


@pytest.mark.parametrize(
    "name",
    [
        "pivot_table.csv",
        "named_totals.csv",
        "coordinate_heading.csv",
        "y_ascending.csv",
        "spikes_per_sec.h5",
    ],
)
def test_these_are_the_control_map(opened, name):
    np.testing.assert_array_equal(opened(name), opened("control_map.csv"))


@pytest.mark.parametrize(
    ("name", "positions", "choices"),
    [
        ("control_spikes.csv", "windows1252.csv", {}),
        ("units_row.csv", "positions_m.csv", {}),
        ("two_populations.csv", "positions.csv", IN_HZ),
        ("samples.csv", "positions.csv", {"sampling_hz": 30_000}),
        *(
            (name, "positions.csv", {})
            for name in ("trials.csv", "time_columns.csv", "joined.dat", "sonata_spikes.h5")
        ),
        *((name, None, {}) for name in ("obs_intervals.nwb", "overlapping_trials.nwb")),
    ],
)
def test_these_fire_at_ten_hertz(opened, name, positions, choices):
    np.testing.assert_allclose(opened(name, positions, **choices)[[2, 21], [21, 2]], 13.5, 1e-3)


def test_these_hold_one_small_map(opened):
    small = opened("utf16.txt")
    assert small[0].tolist() == [3, 12, 7, 1, 9]
    np.testing.assert_array_equal(opened("map.xlsx"), small)
    np.testing.assert_array_equal(opened("rgb16.png"), 50 * small)
    np.testing.assert_array_equal(opened("cell_and_mask_v73.mat", variable="maps{1}"), small)
    np.testing.assert_array_equal(opened("five_axes.h5", plane=0, channel=0), small)
    assert np.isnan(opened("error_rows.csv")).sum(1).tolist() == [10, 10, *[0] * 8]
    assert np.median(opened("palette.tif")) == 0


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("voltmeter.dat", "voltage"),
        ("one_thread.dat", "thread"),
        ("column_per_cell.csv", "spike times"),
        ("unmeasured_rows.csv", "Line 5 has no numbers"),
        ("complex_and_mask.mat", "several variables"),
        ("times_in_ms.nwb", "says s, but"),
        ("time_and_depth.tif", "2 planes"),
        ("open_trial.nwb", "no end"),
        ("header_only.dat", "No spikes were recorded"),
    ],
)
def test_these_are_asked_about_or_refused(opened, name, said):
    with pytest.raises(InputError, match=said):
        opened(name, "positions.csv")
