"""One map and one set of spikes, in random layouts: each gives the truth, or a question."""

import csv
import io
import os

import numpy as np
import pytest

from readers.choices import QuestionError
from simulation.errors import InputError

pytestmark = pytest.mark.slow
SEEDS = range(int(os.environ.get("LAYOUTS", 400)))
TITLES = (["Session 3"], ["Exported", 2026], ["Rates of V1, left; run 2"], ["Mouse", 7, "Run", 2])


def pick(rng, *ways):
    return ways[rng.integers(len(ways))]


def saved(rng, rows):
    """As some program would save them, between a title and a footer."""
    separator, mark = pick(
        rng, (",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (",", ",")
    )
    above = [*pick(rng, [], [], [pick(rng, *TITLES)], [pick(rng, *TITLES), []], [[]])]
    rows = [*above, *rows, *pick(rng, [], [], [[], ["End of report"]], [[]])]
    margin, width = pick(rng, [], [], [], [""]), pick(rng, 0, max(map(len, rows)))
    text = io.StringIO(newline="")
    quoting = pick(rng, csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    writer = csv.writer(
        text, delimiter=separator, lineterminator=pick(rng, "\n", "\r\n"), quoting=quoting
    )
    for row in rows:
        cells = [c if isinstance(c, str) else f"{c:.10g}".replace(".", mark) for c in row]
        writer.writerow([*margin, *cells, *[""] * (width - len(cells))] if cells or width else [])
    return text.getvalue().encode(pick(rng, "utf-8", "utf-8-sig", "utf-16", "cp1252"))


def answers(convert, content, positions, choices, depth=0):
    """All that can be reached by answering its questions. Without any, there is just one."""
    try:
        return [convert("a.csv", content, positions, **choices)[0][0]]
    except QuestionError as error:
        ways = (choices | option["choices"] for option in error.options if depth < 4)
        return [
            None,
            *(
                found
                for way in ways
                for found in answers(convert, content, positions, way, depth + 1)
            ),
        ]
    except InputError:
        if not depth:
            raise
        return []


def check(convert, layouts, most_asked):
    asked = 0
    for seed, (content, positions, truth) in zip(SEEDS, layouts, strict=True):
        found = answers(convert, content, positions, {})
        asked += found[0] is None
        maps = [each for each in found if each is not None and each.shape == truth.shape]
        assert any(np.allclose(m, truth, 1e-6, equal_nan=True) for m in maps), (seed, content[:900])
    assert asked < most_asked * len(SEEDS)


def a_map(seed):
    rng = np.random.default_rng(seed)
    height, width = pick(rng, (10, 10), (6, 6), tuple(rng.integers(5, 14, 2)))
    y, x = np.mgrid[:height, :width]
    spot = 20 * np.exp(-((x - width / 3) ** 2 + (y - height / 2) ** 2) / 8)
    truth = (spot + rng.uniform(1, 6, spot.shape)).round(pick(rng, 1, 2, 4))
    step, flipped = pick(rng, 30, 100, 0.05), rng.random() < 0.5
    unit = "mm" if step < 1 else pick(rng, "µm", "um")
    corner, top, side = pick(
        rng,
        ("", None, None),
        ("", [f"c{n}" for n in range(width)], None),
        ("", None, [f"row {n}" for n in range(height)]),
        ("", [f"V{n + 1}" for n in range(width)], [f"r{n}" for n in range(height)]),
        ("", range(width), range(height)),
        ("Row Labels", range(1, width + 1), range(1, height + 1)),
        ("index", [f"col_{n}" for n in range(width)], range(height)),
        (f"y ({unit})", step * np.arange(width), step * np.arange(height)[::-1]),
        (
            "",
            [f"x={step * n:g}" for n in range(width)],
            [f"y={step * -n:g}" for n in range(height)],
        ),
    )
    values = truth
    if flipped and side is not None and (corner[:1] == "y" or str(side[0])[:1] == "y"):
        values, side = truth[::-1], side[::-1]
    rows, top, side = (
        values.tolist(),
        top if top is None else [*top],
        side if side is None else [*side],
    )
    for axis, labels in ((1, top), (0, side)):
        if statistic := pick(rng, None, None, np.sum, np.mean):
            line = statistic(np.array(rows), axis).round(pick(rng, 2, 6)).tolist()
            rows = (
                [[*row, own] for row, own in zip(rows, line, strict=True)]
                if axis
                else [*rows, line]
            )
            if labels is not None:
                labels.append(pick(rng, "Total", "Mean (Hz)", "Gesamt", "overall"))
    if side is not None:
        rows = [[label, *row] for label, row in zip(side, rows, strict=True)]
    if rng.random() < 0.2:
        rows[1] = [*rows[1], "checked"]
    if top is not None:
        rows.insert(0, [corner] * (side is not None) + top)
    return saved(rng, rows), None, truth


def test_a_map_in_any_layout_gives_its_values_or_a_question(convert):
    check(convert, map(a_map, SEEDS), most_asked=0.1)


@pytest.fixture(scope="module")
def recording(convert):
    """Three trials of 500 ms, from six cells."""
    rng = np.random.default_rng(0)
    cell = np.repeat(np.arange(6), counts := rng.integers(9, 40, 6))
    time_ms = np.r_[500, rng.uniform(1, 499, len(cell) - 1).round(1)]
    xy_um = rng.uniform(-300, 300, (6, 2)).round()
    rates = np.c_[np.arange(6), xy_um, counts / 1.5]
    table = "cell,x_um,y_um,rate_hz\n" + "\n".join(",".join(map(str, row)) for row in rates)
    return cell, time_ms, np.arange(len(cell)) % 3, xy_um, convert("a.csv", table)[0][0]


def spikes(seed, cell, time_ms, trial, xy_um, truth):
    rng = np.random.default_rng(seed)

    def table(columns):
        names = rng.permutation(list(columns)).tolist()
        rows = [[*row] for row in zip(*(columns[name] for name in names), strict=True)]
        rows = [rows[place] for place in pick(rng, range(len(rows)), rng.permutation(len(rows)))]
        headings = [pick(rng, str, str.upper)(name).replace("µ".upper(), "µ") for name in names]
        return saved(rng, [headings, *rows])

    ids = pick(rng, np.arange(6), np.arange(6) * 7 + 100, np.array([f"u{n}" for n in range(6)]))
    heading, per_ms = pick(
        rng,
        ("time_ms", 1),
        ("Spike time (s)", 1e-3),
        ("t [µs]", 1e3),
        ("time", 1),
        ("Zeit (ms)", 1),
    )
    columns = {
        pick(rng, "cell", "Unit ID", "neuron", "cluster_id", "sender"): ids[cell].tolist(),
        heading: time_ms * per_ms,
        pick(rng, "trial", "Trial number", "sweep", "Durchgang"): trial + pick(rng, 0, 1),
    }
    extras = {
        "amplitude": rng.uniform(50, 90, len(cell)).round(4),
        "channel": 3 * cell + 1,
        "mouse": ["m7"] * len(cell),
        "stim_time_ms": np.full(len(cell), 50),
        "depth_um": 200 + 11 * cell,
        "": np.arange(len(cell)),
    }
    columns |= {name: extra for name, extra in extras.items() if rng.random() < 0.25}
    x, y, per_um = pick(
        rng,
        ("x_um", "y_um", 1),
        ("x (mm)", "y (mm)", 1e-3),
        ("X [m]", "Y [m]", 1e-6),
        ("x (µm)", "y (µm)", 1),
    )
    if rng.random() < 0.3:
        return (
            table(columns | {x: xy_um[cell, 0] * per_um, y: xy_um[cell, 1] * per_um}),
            None,
            truth,
        )
    return (
        table(columns),
        table({"id": ids.tolist(), x: xy_um[:, 0] * per_um, y: xy_um[:, 1] * per_um}),
        truth,
    )


def test_spikes_in_any_layout_give_their_rates_or_a_question(convert, recording):
    check(convert, (spikes(seed, *recording) for seed in SEEDS), most_asked=0.5)
