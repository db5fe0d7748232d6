"""What a file says of its own arrays is followed."""

import h5py
import imagecodecs
import numpy as np
import pytest

from benchmarks.site import npy
from decoder.scale import log_scale
from tests.readers.test_tables import image
from tests.support import files

MAP = np.random.default_rng(2).integers(2, 30, (4, 6))
MASK = MAP > 9
PLANES = np.array([[MAP, 2 * MAP], [3 * MAP, 4 * MAP]], np.uint16)
GREYS = np.tile(np.arange(255, -1, -1, dtype=np.uint16) * 257, (3, 1))


def attributed(values, **attributes):
    return files.hdf5(lambda file: file.create_dataset("a", data=values).attrs.update(attributes))


def with_scales(file):
    values = file.create_dataset("a", data=MAP[::-1].T)
    for axis, (name, count) in enumerate((("x", 6), ("y", 4))):
        file[name] = 0.03 * np.arange(count)
        file[name].attrs["units"] = "mm"
        file[name].make_scale(name)
        values.dims[axis].attach_scale(file[name])


def matlab(node, kind):
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


def references(file):
    """A cell array, a struct array, and a sparse and a complex matrix."""
    own = [matlab(file.create_dataset(f"#refs#/{n}", data=n * MAP.T), "double").ref for n in (1, 2)]
    matlab(file.create_dataset("cells", data=[own], dtype=h5py.ref_dtype), "cell")
    matlab(file.create_group("runs"), "struct").create_dataset(
        "map", data=[own], dtype=h5py.ref_dtype
    )
    sparse = matlab(file.create_group("sparse"), "double")
    sparse.attrs["MATLAB_sparse"] = np.uint64(4)
    sparse.update(data=MAP.T.ravel(), ir=np.tile(np.arange(4), 6), jc=4 * np.arange(7))
    pairs = np.rec.fromarrays([0.0 * MAP.T, 1.0 * MAP.T], names="real,imag")
    matlab(file.create_dataset("z", data=pairs), "double")


V73 = files.hdf5(references, userblock_size=512)
BYTES, DEEP = MAP.astype(np.uint8), np.dstack([MAP * 30] * 3).astype(np.uint16)


@pytest.mark.parametrize(
    ("name", "content", "choices", "expected"),
    [
        ("a.mat", V73, {"variable": "cells{2}"}, 2 * MAP),
        ("a.mat", V73, {"variable": "runs(2).map"}, 2 * MAP),
        ("a.mat", V73, {"variable": "sparse"}, MAP),
        ("a.mat", V73, {"variable": "z", "orientation_deg": 45}, MAP),
        ("a.npy", npy(MAP * 1j), {"orientation_deg": 0}, MAP / 2),
        ("a.npy", npy(MAP * 1j), {"part": "magnitude"}, MAP),
        ("a.mat", files.mat(a=MAP, mask=MASK), {"mask": "mask"}, np.where(MASK, MAP, np.nan)),
        ("a.npz", files.npz(a=MAP[::-1], x_um=np.arange(6) * 30, y_um=np.arange(4) * 30), {}, MAP),
        ("a.npy", npy(PLANES), {"axes": "tcyx", "index": 1, "channel": 0}, 3 * MAP),
        (
            "a.h5",
            attributed(PLANES.T, DIMENSION_LABELS=[*"xyzc"]),
            {"plane": 1, "channel": 0},
            2 * MAP,
        ),
        (
            "a.h5",
            attributed(np.where(MASK, MAP, -1), _FillValue=-1, scale_factor=2),
            {},
            np.where(MASK, 2 * MAP, np.nan),
        ),
        ("a.h5", files.hdf5(with_scales), {}, MAP),
        (
            "a.tif",
            files.tiff(PLANES, imagej=True, metadata={"axes": "TZYX"}),
            {"plane": 1, "index": 1},
            4 * MAP,
        ),
        ("a.tif", files.tiff(BYTES, photometric="palette", colormap=GREYS), {}, 255 - MAP),
        (
            "a.tif",
            files.tiff(BYTES, imagej=True, metadata={"cf": 0, "c0": 1, "c1": 2}),
            {},
            1 + 2 * MAP,
        ),
        (
            "a.tif",
            files.tiff(np.dstack([255 - BYTES] * 3 + [0 * BYTES]), photometric="separated"),
            {},
            MAP,
        ),
        ("a.png", imagecodecs.png_encode(DEEP), {}, 30 * MAP),
        (
            "a.png",
            image(np.dstack([0 * BYTES] * 3 + [BYTES])),
            {"variable": "as on white"},
            255 - MAP,
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_gives_its_values_and_asks_for_no_more_than_it_lacks(
    convert, read, name, content, choices, expected
):
    np.testing.assert_allclose(convert(name, content, **choices)[0][0], expected, 1e-5, 1e-9)
    assert (read(name, content).values is None) == bool(choices)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.tif",
            files.tiff(BYTES, imagej=True, resolution=(1 / 30, 1 / 60), metadata={"unit": "um"}),
        ),
        ("a.tif", files.tiff(BYTES, resolution=(1e4 / 30, 1e4 / 60), resolutionunit="CENTIMETER")),
        ("a.tif", files.tiff(BYTES, ome=True, metadata={"PhysicalSizeX": 30, "PhysicalSizeY": 60})),
        ("a.h5", attributed(MAP, element_size_um=[60, 30], unit="spikes/sec")),
        ("a.mat", files.mat(a=MAP, pixel_size_mm=[0.06, 0.03])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stated_pixel_size_is_followed(read, name, content):
    outcome = read(name, content, **({"units": "hz"} if name == "a.tif" else {}))
    np.testing.assert_allclose(outcome.values[[8, 15], 9:15], MAP[[0, -1]], 1e-3)
    assert outcome.region.sum() == 2 * MAP.size


def test_a_printers_resolution_is_not_a_size(read):
    assert (
        read("a.tif", files.tiff(BYTES, resolution=(300, 300))).reading.choices["pixel_um"] == 120
    )


def test_white_is_the_top_of_the_stated_depth(read):
    twelve = files.tiff(np.full((4, 4), 4095, np.uint16), bitspersample=12)
    np.testing.assert_allclose(read("a.tif", twelve, kind="picture").values, 1, 1e-5)


def test_a_faint_map_is_a_question(read):
    mean = log_scale(np.tile(MAP, (6, 4)) + 0.3)
    assert "far below resting" in read("a.npy", npy(mean)).problem
    assert read("a.npy", npy(mean), units="thesis").values.max() == pytest.approx(MAP.max() + 0.3)


def test_the_peak_rate_is_the_stored_peak_and_a_cut_is_noted(read):
    speckle = np.random.default_rng(0).exponential(100, (240, 240))
    assert read("a.npy", npy(speckle), peak_rate_hz=30).values.max() == pytest.approx(30)
    notes = read("a.npy", npy(speckle), pixel_um=10).reading.notes
    assert "91% of its area lies outside, and was cut off." in notes
