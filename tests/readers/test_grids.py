"""What lies around a map in a table, and what its labels say."""

import numpy as np
import pytest

from readers.choices import QuestionError
from tests.readers.test_tables import table
from tests.support import files

MAP = np.random.default_rng(1).uniform(2, 30, (6, 6)).round(1)
GAPPED = np.where(np.isin(np.arange(6), (2, 3))[:, None], np.nan, MAP)
NAMES = ",a,b,c,d,e,f\n"


def labelled(values, side, top=NAMES):
    return top + table(values, label=lambda row: [str(side[row])])


def with_edge(values, *statistics):
    return np.c_[values, *(statistic(values, axis=1).round(2) for statistic in statistics)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (table(with_edge(MAP, np.sum)), MAP),
        (table(with_edge(MAP, np.sum, np.mean, np.std)), MAP),
        (table(with_edge(MAP, np.mean)[:, ::-1]), MAP[:, ::-1]),
        (table(with_edge(with_edge(MAP, np.sum).T, np.mean).T), MAP),
        (table(np.tile(MAP[:, :1], 6)), np.tile(MAP[:, :1], 6)),
        (table(np.eye(6)[::-1] + np.eye(6)), np.eye(6)[::-1] + np.eye(6)),
        (labelled(MAP[::-1], range(-50, 70, 20), "y_um" + NAMES), MAP),
        (labelled(MAP[:, ::-1], range(50, -70, -20), "y/x,50,30,10,-10,-30,-50\n"), MAP),
        (labelled(MAP.T, [f"x={n}0" for n in range(6)], ",y=5,y=4,y=3,y=2,y=1,y=0\n"), MAP),
        (labelled(MAP[[0, 1, 4, 5]], [1, 2, 5, 6], "Row Labels" + NAMES), GAPPED),
        (labelled(GAPPED, [f"r{n}" for n in range(6)]).replace("nan", ""), GAPPED),
        (table(GAPPED).replace("nan", "#DIV/0!"), GAPPED),
        (table(MAP).replace("\n", "\n,,,,,\n", 1), MAP),
        (table(MAP).replace("\n", ",\n"), MAP),
        (table(MAP, label=lambda row: [""]), MAP),
        (labelled(MAP[:, ::-1], [*"abcdef"], ",c6,c5,c4,c3,c2,c1\n"), MAP),
        (table(with_edge(MAP[:, :5], np.median, np.sum)), MAP[:, :5]),
        (table(MAP * 100).replace(",", ";").replace(".", ","), MAP * 100),
        (
            files.lines(
                "y (µm),x (µm),rate", *-10 * np.mgrid[:6, :-6:-1].reshape(2, -1), MAP.ravel()
            ),
            MAP,
        ),
        (files.lines("row,col,value", *np.mgrid[:6, :6].reshape(2, -1), MAP.ravel()), MAP),
    ],
    ids=lambda _: "",
)
def test_a_clear_table_needs_no_question(convert, content, expected):
    np.testing.assert_array_equal(convert("a.csv", content)[0][0], expected)


@pytest.mark.parametrize(
    ("content", "choices", "expected"),
    [
        (table(GAPPED).replace("nan", ""), {"gaps": "keep"}, GAPPED),
        (table(GAPPED[2:]).replace("nan", "")[:6] + table(MAP[:5]), {"gaps": "close"}, MAP[:5]),
        (table(MAP[:, :5]).replace("\n", ",\n"), {"gaps": "close"}, MAP[:, :5]),
        (table(with_edge(MAP, np.max)), {"range": "A1:F6"}, MAP),
        ("a,b,c,d,e,Depth\n" + table(MAP), {"range": "A2:E7"}, MAP[:, :5]),
        (
            table(MAP, label=lambda n: [str(-30 * n), str(n)]),
            {"labels": "column", "range": "C1:H6"},
            MAP,
        ),
        (table(MAP) + "Second\n" + table(2 * MAP), {"range": "A8:F13"}, 2 * MAP),
        (table(MAP) + "\n" + table(2 * MAP), {"range": "A1:F6"}, MAP),
        (table(MAP).replace("\n", ",,gain,4\n", 1), {"range": "A1:F6"}, MAP),
        (table(with_edge(MAP[:, :5], np.mean)), {"range": "A1:E6"}, MAP[:, :5]),
        (labelled(MAP[::-1], range(0, 120, 20)), {"origin": "bottom-left"}, MAP),
        (labelled(MAP.T, range(6), "x,0,1,2,3,4,5\n"), {"axes": "xy"}, MAP),
        ("3,640;1,250;9,001;7,125\n" * 4, {"decimal": "comma"}, [[3.64, 1.25, 9.001, 7.125]] * 4),
    ],
    ids=lambda _: "",
)
def test_a_doubtful_table_is_asked_about(convert, content, choices, expected):
    given = {}
    for name, value in choices.items():
        with pytest.raises(QuestionError) as asked:
            convert("a.csv", content, **given)
        assert {name: value} in [option["choices"] for option in asked.value.options]
        given[name] = value
    np.testing.assert_array_equal(convert("a.csv", content, **choices)[0][0], expected)


def test_a_range_takes_labels_from_beside_it_but_never_other_data(convert):
    np.testing.assert_array_equal(convert("a.csv", table(MAP), range="b2:f6")[0][0], MAP[1:, 1:])
    content = table(MAP[::-1], label=lambda n: [str(30 * n), str(n)])
    with pytest.raises(QuestionError, match="If that is y"):
        convert("a.csv", content, range="C1:H6")


def test_coordinates_place_and_scale_a_map(read):
    top = "y (mm)," + ",".join(str(round(0.045 + 0.03 * n, 3)) for n in range(6)) + "\n"
    outcome = read("a.csv", labelled(MAP, [0.3 - 0.06 * n for n in range(6)], top))
    assert outcome.region[1:13, 13:19].sum() == outcome.region.sum() == 72
    np.testing.assert_allclose(outcome.values[[1, 12], 13:19], MAP[[0, -1]], rtol=1e-3)


def test_failed_formulas_are_unmeasured_and_each_sheet_is_a_variable(read, convert):
    rows = [["#DIV/0!"] * 6, *MAP[1:].tolist()]
    book = files.workbook(Map=rows, Other=(2 * MAP).tolist())
    assert [option["choices"]["variable"] for option in read("a.xlsx", book).options] == [
        "Map",
        "Other",
    ]
    maps, notes = convert("a.xlsx", book, variable="Map")
    np.testing.assert_array_equal(maps[0], np.r_[np.full((1, 6), np.nan), MAP[1:]])
    assert "Variables left out: Other." in notes
    assert read("a.xlsx", book, variable="Map").region.mean() == pytest.approx(5 / 6)


def test_all_that_is_not_data_is_named_and_shown(read):
    content = "Mouse 7\n" + labelled(with_edge(MAP, np.sum), range(6), ",a,b,c,d,e,f,Gesamt\n")
    reading = read("a.csv", content + "Checked\n", time_unit="s").reading
    said = " ".join(reading.notes)
    for part in (
        "Column H was left out, as the sum",
        "1 (Mouse 7), 9 (Checked)",
        "no bearing on it: `time_unit`",
    ):
        assert part in said
    assert reading.choices["range"] == "B3:G8"
    assert "".join(c["name"] for c in reading.table["columns"] if c["is_data"]) == "BCDEFG"
    assert [row["line"] for row in reading.table["rows"] if row["is_data"]] == [*range(3, 9)]
