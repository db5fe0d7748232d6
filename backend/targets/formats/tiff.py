"""TIFF: single images, stacks and ImageJ's hyperstacks, at their full depth."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from backend.targets.formats.contents import Array, check_unpacked
from backend.targets.formats.images import TURNS

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def _open(path: Path) -> tifffile.TiffFile:
    # Metadata of OME and Micro-Manager may name other files, which would be the server's.
    return tifffile.TiffFile(path, _multifile=False, is_mmstack=False, is_ndtiff=False)


def _white(series: Any) -> int | None:
    return int(np.iinfo(series.dtype).max) if series.dtype.kind in "iu" else None


def _is_colour(series: Any) -> bool:
    samples = series.shape[series.axes.index("S")] if "S" in series.axes else 0
    return samples in (3, 4) and series.keyframe.photometric != tifffile.PHOTOMETRIC.MINISBLACK


def _turn(series: Any) -> tuple[int, int, int]:
    return TURNS.get(series.keyframe.tags.valueof("Orientation"), (0, 1, 1))


def _load(path: Path, number: int, channel: int | None) -> np.ndarray:
    with _open(path) as file:
        series = file.series[number]
        check_unpacked(series.shape, series.dtype.itemsize)
        values, axes, white = series.asarray(), series.axes, _white(series)
        if channel is not None:
            values, axes = values.take(channel, axes.index("C")), axes.replace("C", "")
        if _is_colour(series):
            colours = np.moveaxis(values, axes.index("S"), -1)
            opacity = colours[..., 3] / (white or 1) if colours.shape[-1] > len(_LUMA) else 1
            values = colours[..., :3] @ _LUMA * opacity
        elif "S" in axes:
            values = np.moveaxis(values, axes.index("S"), 0)
        if white and series.keyframe.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            values = white - values
        swap, rows, columns = _turn(series)
        values = values.reshape(-1, *values.shape[-2:])
        return np.asarray((values.swapaxes(1, 2) if swap else values)[:, ::rows, ::columns])


def _arrays(path: Path, number: int, series: Any) -> Iterator[Array]:
    sizes, is_colour = dict(zip(series.axes, series.shape, strict=True)), _is_colour(series)
    sides = [sizes.get("Y", 1), sizes.get("X", 1)][:: -1 if _turn(series)[0] else 1]
    others = sides[0] * sides[1] * sizes.get("C", 1) * (sizes["S"] if is_colour else 1)
    for channel in range(sizes["C"]) if "C" in sizes else [None]:
        yield Array(
            f"series {number + 1}" + ("" if channel is None else f", channel {channel + 1}"),
            (series.size // others, *sides),
            series.dtype,
            partial(_load, path, number, channel),
            states_order=True,
            white=_white(series),
            notes=("Colours were turned into brightness.",) if is_colour else (),
        )


def read_tiff(path: Path) -> list[Array]:
    with _open(path) as file:
        return [
            array
            for index, series in enumerate(file.series)
            for array in _arrays(path, index, series)
        ]
