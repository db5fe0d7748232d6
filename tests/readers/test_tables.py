import io
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from benchmarks.site import npy
from readers.choices import QuestionError
from readers.files import FORMATS
from simulation.errors import InputError

MAP = np.random.default_rng(0).uniform(0, 40, (6, 5)).round(2)


@pytest.fixture(scope="module")
def read(convert):
    def reader(*given, **choices):
        maps, notes = convert(*given, **choices)
        return SimpleNamespace(maps=maps, notes=notes)

    return reader


def table(values=MAP, separator=",", decimal=".", label=lambda row: []):
    rows = (
        [*label(r), *(str(v).replace(".", decimal) for v in row)] for r, row in enumerate(values)
    )
    return "".join(separator.join(row) + "\n" for row in rows)


def image(pixels, kind="png", **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, **options)
    return buffer.getvalue()


TABLES = {
    "plain": table(),
    "semicolons and decimal commas": table(separator=";", decimal=","),
    "tabs": table(separator="\t"),
    "aligned with spaces": table(separator="   "),
    "spaces and decimal commas": table(separator=" ", decimal=","),
    "spaces after commas": table(separator=", "),
    "quoted decimal commas": "".join(
        ",".join(f'"{v}"'.replace(".", ",") for v in row) + "\n" for row in MAP
    ),
    "byte order mark and CRLF": "\ufeff" + table().replace("\n", "\r\n"),
    "titles": "Rates; session 3,,,,\nExported,2026\n\n" + table(),
    "comments": "# made by savetxt, 1, 2, 3\n" + table(),
    "empty rows": "\n,,,,\n" + table().replace("\n", "\n\n", 2) + ",,,,\n\n",
    "footer": table() + "End of report\n",
    "a total below": table() + table(MAP.sum(0, keepdims=True), label=lambda r: ["Total"]),
    "a mean beside": "a,b,c,d,e,Mean\n" + table(np.c_[MAP, MAP.mean(1)]),
    "remarks beside": table().replace("\n", ",checked\n", 2),
    "named columns": "a,b,c,d,e\n" + table(),
    "named rows": table(label=lambda r: [f"row {r}"]),
    "named rows and columns": ",a,b,c,d,e\n" + table(label=lambda r: [f"row {r}"]),
    "pandas": ",0,1,2,3,4\n" + table(label=lambda r: [str(r)]),
    "pandas with named columns": ",a,b,c,d,e\n" + table(label=lambda r: [str(r)]),
    "an index with a name": "row,a,b,c,d,e\n" + table(label=lambda r: [str(r + 1)]),
    "R": '"","V1","V2","V3","V4","V5"\n' + table(label=lambda r: [f'"{r + 1}"']),
    "R's write.table": '"V1" "V2" "V3" "V4" "V5"\n'
    + table(separator=" ", label=lambda r: [f'"{r + 1}"']),
    "axes in micrometres": "y/x,-60,-30,0,30,60\n" + table(label=lambda r: [str(75 - 30 * r)]),
    "positions beside named columns": "y_um,a,b,c,d,e\n"
    + table(label=lambda r: [str(75 - 30 * r)]),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_gives_the_same_map_however_it_was_saved(read, form):
    np.testing.assert_array_equal(read("Map.CSV", TABLES[form]).maps, MAP[None])


def test_numbered_columns_are_dropped_where_that_leaves_a_square(read):
    contents = read("a.csv", "0,1,2,3,4\n" + table(MAP[:5]))
    np.testing.assert_array_equal(contents.maps[0], MAP[:5])
    assert "labels" in contents.notes[0]


@pytest.mark.parametrize(
    "labels", [(0, 1, 2, 3, 4), (120, 90, 60, 30, 0), (0.5, 0.4, 0.3, 0.2, 0.1)]
)
def test_row_labels_with_no_heading_never_become_data(read, labels):
    def labelled(values):
        return table(values, label=lambda r: [str(labels[r])])

    np.testing.assert_array_equal(read("a.csv", labelled(MAP[:5])).maps[0], MAP[:5])
    wide = np.c_[MAP[:5], MAP[:5]]
    with pytest.raises(QuestionError) as asked:
        read("a.csv", labelled(wide))
    chosen = read("a.csv", labelled(wide), **asked.value.options[2]["choices"])
    np.testing.assert_array_equal(chosen.maps[0], wide)


@given(
    values=arrays(
        float, st.tuples(st.integers(4, 9), st.integers(4, 9)), elements=st.floats(0, 900)
    ),
    dialect=st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", ".")]),
)
def test_any_table_of_numbers_is_read_exactly_or_called_ambiguous(read, values, dialect):
    try:
        maps = read("a.csv", table(values, *dialect)).maps
    except QuestionError:
        whole = f"A1:{'ABCDEFGHI'[values.shape[1] - 1]}{len(values)}"
        said = {
            "range": whole,
            "layout": "map",
            "decimal": {".": "point", ",": "comma"}[dialect[1]],
        }
        maps = read("a.csv", table(values, *dialect), **said).maps
    np.testing.assert_array_equal(maps[0], values)


@given(
    content=st.binary() | st.text(',;\t \n"01.e-x#').map(str.encode),
    ending=st.sampled_from(list(FORMATS)),
)
def test_arbitrary_bytes_give_a_map_or_a_message(read, content, ending):
    try:
        assert read(f"a{ending}", content).maps.ndim == 3
    except InputError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize("stored", [MAP, np.asfortranarray(MAP), MAP.astype(">f8"), MAP[None]])
def test_an_array_reads_alike_in_any_layout(read, stored):
    np.testing.assert_array_equal(read("a.npy", npy(stored)).maps, MAP[None])


def test_sixteen_bits_are_kept(read):
    pixels = (MAP * 1000).astype(np.uint16)
    np.testing.assert_array_equal(read("a.png", image(pixels)).maps[0], pixels)


def test_an_image_is_read_as_it_is_displayed(read):
    pixels, exif = MAP.astype(np.uint8), Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    np.testing.assert_array_equal(
        read("a.png", image(pixels, exif=exif)).maps[0], np.rot90(pixels, -1)
    )


def test_colour_and_transparency_are_noted(read):
    pixels = np.full((4, 4, 4), [255, 0, 0, 255], np.uint8)
    pixels[0, :, 3] = 0
    contents = read("a.png", image(pixels))
    assert contents.maps[0, :, 0].tolist() == [0, 76, 76, 76]
    assert len(contents.notes) == 2


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.npy", b"", "empty"),
        ("a.pdf", b"%PDF", "Use .npy"),
        ("a.npy", b"hello", "numpy.save"),
        ("a.npy", npy(MAP)[:-9], "complete"),
        ("a.npy", npy(np.array([{}, 1])), "numbers"),
        ("a.npy", npy(MAP * 1j), "complex"),
        ("a.npy", npy(np.arange(9)), r"shaped \(9,\)"),
        ("a.npy", npy(np.zeros((0, 9))), r"shaped \(0, 9\)"),
        ("a.npy", npy(np.zeros((2, 2, 9, 9))), "shaped"),
        ("a.npy", npy(np.zeros((24, 24, 3))), "yxt for 3 maps of 24 x 24"),
        ("a.npy", npy(np.zeros((900, 5))), r"\(900, 5\) is not a map"),
        ("a.png", b"hello", "PNG, JPEG or WebP"),
        (
            "a.png",
            image(np.random.default_rng(0).integers(255, size=(64, 64), dtype=np.uint8))[:900],
            "complete",
        ),
        ("a.png", image(np.zeros((9000, 9000), bool)), "8192"),
        ("a.csv", "just some words\n", "No rows of numbers"),
        ("a.csv", table().replace(f",{MAP[2, 1]},", ",oops,"), "Line 3, value 2: 'oops'"),
        ("a.csv", table().replace(f",{MAP[2, 4]}", ""), "Line 3 has 4 values"),
        ("a.csv", table() + "1,2\n", "A1:E6 is full"),
        ("a.csv", table() + "7\n", "A1:E6 is full"),
        ("a.csv", "1.5,,,,\n" + table(), "A2:E7 is full of numbers"),
        ("a.csv", "1.5,,,2,\n" + table(), "A2:E7 is full"),
        ("a.csv", table() + table(MAP.sum(0, keepdims=True), label=lambda r: ["Other"]), "Line 7"),
        ("a.csv", "1,234;5;6;7\n" * 4, "decimals or thousands"),
        ("a.csv", table(np.add.outer(range(5), range(5))), "labels or data"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_is_not_a_map_gets_its_reason(read, name, content, said):
    with pytest.raises(InputError, match=said):
        read(name, content)
