"""From any file to a map in Hz on the setup's grid."""

import os
from functools import partial

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.site import npy
from decoder.scale import log_scale
from readers.isolation import isolated
from simulation.errors import InputError
from simulation.spec import PRESETS
from tests.support import files

SPEC = PRESETS["tiny"]
RNG = np.random.default_rng(0)
MAP = RNG.poisson(1.5, (24, 24)) * (1000 / 150)
STACK = np.array([MAP * k for k in range(5)])
PIXELS = (MAP * 900).astype(np.uint16)
SCALED = MAP / MAP.max() * 25


def series(session):
    from pynwb.image import ImageSeries

    data = (STACK * 2).swapaxes(1, 2)
    session.add_acquisition(ImageSeries(name="v1", data=data, unit="Hz", rate=5.0, conversion=0.5))


def in_unit(unit):
    return files.hdf5(lambda file: file.create_dataset("a/b", data=MAP).attrs.create("units", unit))


CHANNELS = np.stack([[0 * PIXELS, PIXELS]] * 3)
FILES = {
    "npz": ("a.npz", lambda: files.npz(rates=MAP, time=np.arange(9)), {}, MAP),
    "npz of two": ("a.npz", lambda: files.npz(a=0 * MAP, b=MAP), {"variable": "b"}, MAP),
    "the thesis's shape": ("a.npy", lambda: npy(STACK[:, None]), {"index": 1}, MAP),
    "a window": ("a.npy", lambda: npy(STACK), {"index": 1, "last_index": 3}, 2 * MAP),
    "Mozaik's order": (
        "a.npy",
        lambda: npy(MAP[::-1].T),
        {"axes": "xy", "origin": "bottom-left"},
        MAP,
    ),
    "MATLAB": ("a.mat", lambda: files.mat(rates=MAP, title="V1", rate=5), {}, MAP),
    "MATLAB's stack": (
        "a.MAT",
        lambda: files.mat(s={"m": STACK.transpose(1, 2, 0)}),
        {"index": 1},
        MAP,
    ),
    "MATLAB 7.3": ("a.mat", lambda: files.mat73("m", STACK.transpose(1, 2, 0)), {"index": 1}, MAP),
    "HDF5 in Hz": ("a.h5", partial(in_unit, "spikes/s"), {}, MAP),
    "HDF5 in mV": ("a.hdf5", partial(in_unit, "mV"), {}, SCALED),
    "NWB": ("a.nwb", lambda: files.nwb(series), {"index": 1}, MAP),
    "TIFF of floats": ("a.tif", lambda: files.tiff(STACK.astype("f4")), {"index": 1}, MAP),
    "TIFF with LZW": ("a.tiff", lambda: files.tiff(PIXELS, compression="lzw"), {}, SCALED),
    "TIFF in colour": (
        "a.tif",
        lambda: files.tiff(np.dstack([PIXELS] * 3), photometric="rgb"),
        {},
        SCALED,
    ),
    "TIFF turned": (
        "a.tif",
        lambda: files.tiff(np.rot90(PIXELS), extratags=[(274, "H", 1, 6)]),
        {},
        SCALED,
    ),
    "ImageJ's channels": (
        "a.tif",
        lambda: files.tiff(CHANNELS, imagej=True, metadata={"axes": "TCYX"}),
        {"variable": "series 1, channel 2", "index": 2},
        SCALED,
    ),
    "counts": ("a.npy", lambda: npy(MAP * 0.3), {"units": "counts", "duration_ms": 300}, MAP),
    "per cell": ("a.npy", lambda: npy(MAP / 1.35), {"units": "hz-per-cell"}, MAP),
}


@pytest.mark.parametrize("form", FILES)
def test_every_format_gives_the_same_map(read, form):
    name, make, choices, expected = FILES[form]
    outcome = read(name, make(), **choices)
    assert outcome.problem == ""
    np.testing.assert_allclose(outcome.values, expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("array", "said", "expected"),
    [
        (log_scale(MAP), "log-scaled", MAP),
        (log_scale(MAP) - 0.21, "negative", MAP),
        (MAP - 20, "negative", (MAP - 20).clip(0) / (MAP.max() - 20) * 25),
        (PIXELS, "does not look like Hz", SCALED),
        (np.where(MAP > 0, MAP, np.nan), "NaN", MAP),
    ],
)
def test_values_that_are_not_hz_are_asked_about(read, array, said, expected):
    asked = read("a.npy", npy(array))
    assert asked.values is None
    assert said in asked.problem
    answered = read("a.npy", npy(array), **asked.options[0]["choices"])
    np.testing.assert_allclose(answered.values, expected, rtol=1e-3, atol=1e-3)


def test_a_mask_does_not_darken_the_edge_of_its_window(read):
    window = np.hypot(*np.mgrid[-50:50, -50:50]) < 40
    outcome = read("a.npy", npy(np.where(window, 20.0, np.nan)), missing="mask")
    assert outcome.region.mean() == pytest.approx(window.mean(), abs=0.02)
    np.testing.assert_allclose(outcome.values, 20 * outcome.region, rtol=1e-5)


@given(row=st.integers(0, 18), column=st.integers(0, 16), fineness=st.sampled_from([1, 2, 5]))
def test_a_map_lies_where_it_is_placed(read, row, column, fineness):
    x_um, y_um = (column + 4 - 12) * 30, (12 - row - 3) * 30
    values = np.full((6 * fineness, 8 * fineness), 9.0)
    outcome = read("a.npy", npy(values), pixel_um=30 / fineness, x_um=x_um, y_um=y_um)
    expected = np.zeros((24, 24))
    expected[row : row + 6, column : column + 8] = 1
    np.testing.assert_array_equal(outcome.region, expected)
    np.testing.assert_allclose(outcome.values, 9 * expected, rtol=1e-5)


# Four cells in each of the 24 x 24 bins, of which the first fires the bin's spikes in 150 ms.
X_UM, Y_UM = (np.repeat(axis.ravel(), 4) for axis in SPEC.grid.centres_um())
CELL = 4 * np.repeat(np.arange(MAP.size), (MAP.ravel() * 0.15).round().astype(int)) + 1
TIME_MS = np.append(RNG.uniform(1, 149, len(CELL) - 1).round(1), 150)
IDS = np.arange(len(X_UM)) + 1
POSITIONS = files.lines("id,x_um,y_um", IDS, X_UM, Y_UM)
SPIKES = files.lines("cell,time_ms", CELL, TIME_MS)


@pytest.mark.parametrize(
    ("name", "spikes", "positions", "choices"),
    [
        ("a.csv", SPIKES, POSITIONS, {}),
        ("a.csv", SPIKES.replace(b"_ms", b"\n,ms"), POSITIONS + b"\nTotal,9,9", {}),
        (
            "a.csv",
            b"\xef\xbb\xbfRun 3\r\n" + SPIKES.replace(b",", b";").replace(b".", b",") + b"\n;\n",
            POSITIONS,
            {},
        ),
        (
            "a.csv",
            files.lines(",Spike time (s),UnitID", CELL * 0, TIME_MS / 1000, CELL * 1.0),
            POSITIONS,
            {},
        ),
        (
            "a.dat",
            files.lines("# NEST\nsender\ttime_ms", CELL, TIME_MS, separator="\t"),
            POSITIONS,
            {"absent": "silent"},
        ),
        ("a.gdf", files.lines("", CELL, TIME_MS, separator="\t"), POSITIONS, {"absent": "silent"}),
        (
            "a.txt",
            files.lines("", CELL, TIME_MS * 1000, separator=" "),
            POSITIONS,
            {"time_unit": "us"},
        ),
        (
            "a.csv",
            SPIKES,
            files.lines("y (mm),x (mm),cell", Y_UM / 1000 + 5, X_UM / 1000 + 2, IDS),
            {},
        ),
        (
            "a.csv",
            SPIKES,
            files.lines("", IDS, X_UM / 1000, Y_UM / 1000, separator=" "),
            {"position_unit": "mm"},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_spikes_and_positions_give_their_map(read, name, spikes, positions, choices):
    outcome = read(name, spikes, positions, **choices)
    assert outcome.problem == ""
    np.testing.assert_allclose(outcome.values, MAP, rtol=1e-5)


@pytest.mark.parametrize(
    ("spikes", "positions", "said"),
    [
        (SPIKES, None, "table of `positions`"),
        (SPIKES.replace(b"time_ms", b"time"), POSITIONS, "does not say what unit"),
        (SPIKES.replace(b"time_ms", b"time_s"), POSITIONS, "says s, but"),
        (files.lines("cell,time_ms", CELL, TIME_MS / 1000), POSITIONS, "says ms, but"),
        (SPIKES.replace(b"time_ms", b"time_step"), POSITIONS, "time_in_steps"),
        (SPIKES + b"\n7,soon\n8,9", POSITIONS, "'soon' is not a number"),
        (SPIKES + b"\n9999,1", POSITIONS, "no position, such as 9999"),
        (SPIKES, POSITIONS + b"\n1,0,0", "a cell twice"),
        (SPIKES, files.lines("id,x,y", IDS, X_UM / 1000, Y_UM / 1000), "mm or um"),
        (SPIKES, files.lines("x_um,y_um", X_UM, Y_UM), "id column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_spikes_in_doubt_are_not_mapped(read, spikes, positions, said):
    assert said in read("a.csv", spikes, positions).problem


def test_an_electrode_array_is_a_sample_of_the_cells_under_it(read):
    def units(session):
        for number in range(4):
            session.add_unit(spike_times=np.linspace(0, 2, 20 * (number + 1)))

    positions = files.lines("x_um,y_um", [-200, 200] * 2, [200, 200, -200, -200])
    outcome = read("a.nwb", files.nwb(units), positions, PRESETS["small"])
    np.testing.assert_allclose(
        outcome.values[33:47:13, 33:47:13] / 1.35, [[10, 20], [30, 40]], rtol=0.05
    )
    assert outcome.region[40, 40] > outcome.region[10, 40]


def test_a_file_cannot_name_the_servers_files(read, tmp_path):
    (secret := tmp_path / "secret").write_bytes(bytes(range(64)))

    def external(file):
        file.create_dataset("a", (8, 8), "u1", external=[(str(secret), 0, 64)])

    def linked(file):
        file["a"] = h5py.ExternalLink(str(secret), "/")

    assert "other files" in read("a.h5", files.hdf5(external)).problem
    assert "holds nothing" in read("a.h5", files.hdf5(linked)).problem
    assert "another file" in read("a.nwb", files.hdf5(linked)).problem


def test_a_bomb_is_refused_unopened_and_a_crash_is_explained(read):
    bomb = files.hdf5(lambda file: file.create_dataset("a", (9000, 4000, 4000), "f4", chunks=True))
    assert "unpacks to" in read("a.h5", bomb, index=0).problem
    with pytest.raises(InputError, match="crashed"):
        isolated(partial(os._exit, 1))


def test_the_files_of_other_labs(read, shared_data):
    def real(name, **choices):
        return read(name, (shared_data / "uploads" / name).read_bytes(), **choices)

    assert real("mozaik_or_map.npy", units="arbitrary").values.shape == (24, 24)
    calcium = real("sima_calcium.tif", peak_rate_hz=40)
    assert "from 98 to 1257" in calcium.reading.notes[0]
    assert calcium.values.max() == pytest.approx(40)
    first, _ = real("elephant_lfp_v5.mat").options
    assert "negative" in real("elephant_lfp_v5.mat", **first["choices"]).problem
    assert "(3, 1, 4, 2)" in real("mat73_array.mat").problem
    assert real("roland2006_ferret_vsd.npz").options[0]["label"] == "977 maps of 25 x 25 (yxt)"
    assert "977 maps" in real("roland2006_ferret_vsd.npz", axes="yxt").problem
    assert real("dynaphos_coordinates.npz").problem.count("shaped (900,)") == 2
    for name, said in {
        "nest3_spikes.dat": "907 spikes of 660 cells, timed in ms",
        "pynapple_units.nwb": "21,354 spikes of 3 cells, timed in s",
    }.items():
        assert f"{said}, but not where they are" in real(name).problem
