"""Recordings and datasets, through the same readers."""

import numpy as np
import pytest

from readers.choices import QuestionError
from readers.contents import NamedFile
from readers.series import Series, gain_to_hz, read_series
from tests.support import files

RNG = np.random.default_rng(0)
FRAMES, COUNTS = RNG.random((40, 8, 9)), RNG.poisson(1, (40, 3))


@pytest.fixture
def series(tmp_path):
    def read(name, content, part, variable=None, edges_s=None):
        (tmp_path / name).write_bytes(content)
        return read_series(NamedFile.at(tmp_path / name), part, variable, tmp_path, edges_s)

    return read


def test_variables_are_found_by_name_or_else_asked_for(series):
    both = files.mat(stim=FRAMES, spike_counts=COUNTS)
    np.testing.assert_array_equal(series("a.mat", both, "frames").source(), FRAMES)
    np.testing.assert_array_equal(series("a.mat", both, "counts").source(), COUNTS)
    with pytest.raises(QuestionError, match="`counts_variable`") as asked:
        series("b.mat", files.mat(a=FRAMES, b=COUNTS), "counts")
    assert asked.value.options[1]["choices"] == {"counts_variable": "b"}
    table = files.lines("frame,u1,u2,u3", range(40), *COUNTS.T)
    np.testing.assert_array_equal(series("a.csv", table, "counts").source(), COUNTS)


def test_nwb_gives_frames_upright_and_spikes_on_their_clock(series):
    def fill(nwb):
        from pynwb.image import ImageSeries

        clock = {"starting_time": 5.0, "rate": 50.0}
        nwb.add_stimulus(ImageSeries(name="noise", data=FRAMES.swapaxes(1, 2), unit="", **clock))
        for own in COUNTS.T:
            nwb.add_unit(
                spike_times=np.repeat(5.01 + np.arange(40) / 50, own), obs_intervals=[[0.0, 5.6]]
            )

    frames = series("a.nwb", content := files.nwb(fill), "frames")
    np.testing.assert_array_equal(frames.source(), FRAMES)
    counts = series("a.nwb", content, "counts", edges_s=np.append(frames.onsets_s, 5.8)).source()
    np.testing.assert_array_equal(counts, np.r_[COUNTS[:30], np.full((10, 3), np.nan)])


def test_activity_without_silent_bins_is_not_taken_for_hz():
    wide_field, spikes = Series(lambda: 5 + FRAMES), Series(lambda: COUNTS / 0.15)
    with pytest.raises(QuestionError, match="does not look like rates"):
        gain_to_hz(wide_field, None, None)
    assert gain_to_hz(wide_field, None, 30) * (5 + FRAMES.max()) == pytest.approx(30)
    assert gain_to_hz(wide_field, "hz", None) == gain_to_hz(spikes, None, None) == 1
