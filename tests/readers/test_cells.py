"""Spikes and rates of cells. Unless a test says otherwise, two cells fire at 10 Hz."""

import numpy as np
import pytest

from benchmarks.site import npy
from tests.support import files

CELL, TIME_MS = np.tile([1, 2], 10), np.repeat(np.arange(100, 1001, 100), 2)
TWICE = np.tile(CELL, 2), np.tile(TIME_MS, 2), np.repeat([1, 2], 20)
POSITIONS = "id,x_um,y_um\n1,-285,-285\n2,285,285"
TENTHS = np.arange(1, 41) / 10


def rates_hz(outcome):
    """Of the first cell and the second."""
    assert outcome.problem == ""
    return (outcome.values[[21, 2], [2, 21]] / 1.35).round(1).tolist()


def nest(cell):
    return files.lines("# NEST\nsender\ttime_ms", CELL[cell == CELL], TIME_MS[::2], separator="\t")


def sonata(file):
    for name, repeats in (("cortex", 1), ("thalamus", 3)):
        file[f"spikes/{name}/node_ids"] = np.tile(CELL, repeats)
        file[f"spikes/{name}/timestamps"] = np.tile(TIME_MS, repeats) / 1000
        file[f"spikes/{name}/timestamps"].attrs["units"] = "s"


def nodes(file):
    own = file.create_group("nodes/cortex")
    own.update(node_id=[2, 1], node_type_id=[0, 0], node_group_id=[0, 0], node_group_index=[1, 0])
    own["0/positions"] = [[-285, 90, -285], [285, 120, 285]]


def kilosort(**more):
    cluster = np.r_[CELL, [3] * 99]
    return {
        "spike_times.npy": npy(np.r_[TIME_MS * 25, range(99)].astype("u8")[:, None]),
        "spike_clusters.npy": npy(cluster),
        "spike_templates.npy": npy(cluster - 1),
        "templates.npy": npy(np.eye(3)[:, None] * np.array([[1], [-1]])),
        "channel_positions.npy": npy([[0, 0], [570, 570], [20, 20]]),
        "cluster_group.tsv": "cluster_id\tgroup\n1\tgood\n2\tmua\n3\tnoise\n",
        "params.py": "dtype = 'int16'\nsample_rate = 25000.\n",
    } | more


@pytest.mark.parametrize(
    ("given", "choices"),
    [
        ({"a.csv": files.lines("cell,time_ms,trial", *TWICE)}, {}),
        ({"a.csv": files.lines("cell,time_ms,block", *TWICE)}, {"roles": "cell,time,trial"}),
        (
            {
                "a.csv": files.lines(
                    "cell,time_ms,trial", TWICE[0], TWICE[1] + 5000 * TWICE[2], TWICE[2]
                )
            },
            {"duration_ms": 1000},
        ),
        ({"a.csv": files.lines("cell,time_ms,population", *TWICE)}, {"population": "2"}),
        ({"a.csv": files.lines("cell,stim_time_ms,time_ms", CELL, 0 * CELL + 500, TIME_MS)}, {}),
        (
            {"a.csv": files.lines("cluster_id,spike_times", CELL, 30 * TIME_MS)},
            {"sampling_hz": 3e4},
        ),
        ({"a.csv": files.lines("cell,time\n-,ms", CELL, TIME_MS)}, {}),
        ({"a.txt": files.lines("# cell time_ms", CELL, TIME_MS, separator=" ")}, {}),
        (
            {"a.csv": files.lines("", TIME_MS, 0 * CELL, CELL)},
            {"roles": "time,ignored,cell", "time_unit": "ms"},
        ),
        (
            {"a.csv": files.lines("cell_1 (ms),cell_2 (ms)", TIME_MS[::2], TIME_MS[::2])},
            {"layout": "cell-columns"},
        ),
        ({"a.csv": "cell,rate_hz\n1,10\n2,10"}, {}),
        ({"a.dat": nest(1), "b.dat": nest(2), "c.dat": "sender\ttime_ms\n"}, {}),
        ({"a.dat": nest(1) + b"\n" + nest(2)}, {}),
        ({"a.npz": files.npz(times_ms=TIME_MS, senders=CELL)}, {}),
        ({"a.h5": files.hdf5(sonata)}, {"population": "cortex"}),
        ({"a.xlsx": files.workbook(A=[["cell", "time (ms)"], *np.c_[CELL, TIME_MS].tolist()])}, {}),
    ],
    ids=lambda _: "",
)
def test_each_gives_ten_hertz_and_asks_for_no_more_than_it_lacks(read, given, choices):
    assert rates_hz(read(given, positions=POSITIONS, **choices)) == [10, 10]
    assert (read(given, positions=POSITIONS).values is None) == bool(choices)


@pytest.mark.parametrize(
    "positions",
    [
        "id;x (µm);y (µm)\n1;-285;-285\n2;285;285".encode("cp1252"),
        "id,x (m),y (mm)\n1,-0.000285,-0.285\n2,0.000285,0.285".encode("utf-16"),
        ("nodes.h5", files.hdf5(nodes)),
        ("a.xlsx", files.workbook(A=[["id", "x", "y"], [1, -285, -285], [2, 285, 285]])),
    ],
    ids=lambda _: "",
)
def test_positions_come_in_any_form(read, positions):
    assert rates_hz(read("a.h5", files.hdf5(sonata), positions, population="cortex")) == [10, 10]


@pytest.mark.parametrize(
    ("name", "content", "choices", "said"),
    [
        ("a.dat", files.lines("sender,time_ms,V_m", CELL, TIME_MS, 0 * CELL - 70), {}, "voltage"),
        ("a.csv", files.lines("cell,time_ms,n", CELL, TIME_MS, TIME_MS % 7), {}, "samples of C"),
        ("a.dat", nest(1), {}, "a file for each thread"),
        ("a.dat", "# NEST\nsender\ttime_ms\n", {}, "No spikes were recorded"),
        ("a.csv", "cell,time_ms\n1,soon\n1,5\n2,9", {}, "Line 2, value 2"),
        ("a.csv", "cell,rate,stim\n1,5,a\n2,5,a\n1,9,b\n2,9,b", {}, "into groups"),
        ("a.csv", "cell,rate\n1,0.1\n2,0.3", {}, "may not be in Hz"),
        ("a.csv", "cell,time_ms\n", {}, "No spikes were recorded"),
        ("a.dat", nest(1), {"population": "cortex"}, "No column names"),
        ("a.dat", nest(1), {"roles": "cell,cell"}, "Only one column"),
        ("a.csv", files.lines("cell,t1_ms,t2_ms", CELL, TIME_MS, 2 * TIME_MS), {}, "could each"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_may_not_be_spikes_is_not_mapped(read, name, content, choices, said):
    assert said in read(name, content, POSITIONS, **choices).problem


def test_kilosorts_folder_gives_its_own_rate_positions_and_verdicts(read):
    outcome = read(kilosort())
    assert rates_hz(outcome) == [10, 10]
    assert "Clusters left out: 1 of noise." in outcome.reading.notes
    assert "Its 1 cells" in " ".join(read(kilosort(), quality="good").reading.notes)
    assert "`sampling_hz`" in read(kilosort(**{"params.py": "offset = 0"})).problem


def session(times=(TENTHS, TENTHS), observed=None, trials=(), invalid=()):
    def fill(nwb):
        device = nwb.create_device("array")
        group = nwb.create_electrode_group("array", "", "V1", device)
        for n, um in enumerate((-285.0, 285.0)):
            nwb.add_electrode(group=group, location="V1", rel_x=um, rel_y=um)
            more = {"obs_intervals": observed[n]} if observed else {}
            nwb.add_unit(spike_times=times[n], electrodes=[n], **more)
        for interval in trials:
            nwb.add_trial(*interval)
        for interval in invalid:
            nwb.add_invalid_time_interval(*interval)

    return files.nwb(fill)


@pytest.mark.parametrize(
    "stated",
    [
        {},
        {"times": (TENTHS, TENTHS[:10]), "observed": ([[0.0, 4.0]], [[0.0, 0.55], [0.45, 1.0]])},
        {"trials": [(0.0, 2.0), (1.0, 3.0)]},
        {"times": [np.r_[TENTHS, [1.5] * 99]] * 2, "invalid": [(1.05, 2.05)]},
    ],
)
def test_nwb_counts_only_the_time_that_was_recorded(read, stated):
    assert rates_hz(read("a.nwb", session(**stated))) == [10, 10]


def test_nwb_in_doubt_says_why(read):
    assert (
        "Trial 2 of 2 has no end"
        in read("a.nwb", session(trials=[(0.0, 1.0), (2.0, np.nan)])).problem
    )
    in_ms = session(times=[1000 * TENTHS] * 2)
    assert "ms: 4 s, at 10 Hz a cell" in [
        option["label"] for option in read("a.nwb", in_ms).options
    ]
