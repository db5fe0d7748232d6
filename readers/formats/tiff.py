"""TIFF: single images, stacks and hyperstacks, with their colour model, depth and calibration."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from readers import units
from readers.contents import StoredArray, check_unpacked
from readers.formats.images import COLOURED, LUMA, TURNS
from simulation.errors import InputError

#: Programs write these for a screen or a printer, and they say nothing of the cortex.
_PRINTERS_DPI = (72, 96, 100, 144, 150, 200, 300, 600)
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE)
_MODELS = (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED)


def _open(path: Path) -> tifffile.TiffFile:
    # Metadata of OME and Micro-Manager may name other files, which would be the server's.
    return tifffile.TiffFile(path, _multifile=False, is_mmstack=False, is_ndtiff=False)


def _ome(file: Any, number: int) -> dict[str, Any]:
    images = tifffile.xml2dict(file.ome_metadata)["OME"].get("Image", []) if file.is_ome else []
    images = images if isinstance(images, list) else [images]
    return dict(images[number]["Pixels"]) if number < len(images) else {}


def _white(file: Any, number: int) -> int | None:
    page = file.series[number].keyframe
    if page.dtype.kind not in "biu":
        return None
    bits = _ome(file, number).get("SignificantBits") or np.max(page.bitspersample)
    usual = 2 ** int(bits - (page.dtype.kind == "i")) - 1
    return int(np.max(page.tags.valueof("MaxSampleValue") or usual))


def _pixel_um(file: Any, number: int) -> tuple[float, float] | None:
    page, ome = file.series[number].keyframe, _ome(file, number)
    if {"PhysicalSizeX", "PhysicalSizeY"} <= ome.keys():
        sizes = np.array([ome["PhysicalSizeY"], ome["PhysicalSizeX"]], float)
        unit = units.length_unit(ome.get("PhysicalSizeXUnit", "um"))
    elif "XResolution" in page.tags and all(page.resolution):
        sizes, stated = (
            1 / np.array(page.resolution[::-1]),
            (file.imagej_metadata or {}).get("unit", ""),
        )
        unit = units.length_unit(str(stated).replace("\\u00B5", "u"))
        is_for_print = np.isclose(2.54 / sizes[0], _PRINTERS_DPI, 0.02).any() or sizes[0] == 1
        if not unit and page.resolutionunit == tifffile.RESUNIT.CENTIMETER and not is_for_print:
            unit = "cm"
    else:
        return None
    height, width = (sizes * units.UM_PER[unit]).tolist() if unit else (0, 0)
    return (height, width) if min(height, width) > 0 else None


def _calibration(file: Any) -> tuple[float, float] | None:
    """ImageJ's straight line from stored values to true ones: its offset and slope."""
    stated = file.imagej_metadata or {}
    if stated.get("cf", 0) != 0:
        raise InputError(
            "Its values have a calibration that is no straight line. Save them as 32-bit."
        )
    return (float(stated["c0"]), float(stated["c1"])) if "cf" in stated else None


def _is_one_pixel(series: Any) -> bool:
    """Whether its samples make one colour, and are not maps of their own."""
    page = series.keyframe
    has_opacity = page.samplesperpixel == 2 and any(page.extrasamples)
    return "S" in series.axes and (page.photometric not in _GREY or has_opacity)


def _brightness(samples: np.ndarray, page: Any, white: float) -> np.ndarray:
    """From samples along the last axis."""
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return np.asarray((white - samples[..., :3]) @ LUMA * (1 - samples[..., 3] / white))
    if page.photometric not in _MODELS and page.compression != tifffile.COMPRESSION.JPEG:
        raise InputError(f"Its colours are {page.photometric.name}. Save it as grey or RGB.")
    grey = samples[..., 0] if page.photometric in _GREY else samples[..., :3] @ LUMA
    is_translucent = tifffile.EXTRASAMPLE.UNASSALPHA in page.extrasamples
    return np.asarray(grey * (samples[..., -1] / white) if is_translucent else grey)


def _palette(page: Any) -> np.ndarray | None:
    """Each value's colour, from 0 to 255."""
    return page.colormap.T >> 8 if page.photometric == PHOTOMETRIC.PALETTE else None


def _turn(series: Any) -> tuple[int, int, int]:
    return TURNS.get(series.keyframe.tags.valueof("Orientation"), (0, 1, 1))


def _load(path: Path, number: int, channel: int | None, *, as_shown: bool) -> np.ndarray:
    with _open(path) as file:
        page, white = (series := file.series[number]).keyframe, _white(file, number)
        check_unpacked(series.shape, series.dtype.itemsize)
        values, axes = series.asarray(), series.axes
        if channel is not None:
            values, axes = values.take(channel, axes.index("C")), axes.replace("C", "")
        if "S" in axes:
            values = np.moveaxis(values, axes.index("S"), -1 if _is_one_pixel(series) else -3)
        if _is_one_pixel(series):
            values = _brightness(values, page, white or 1)
        if line := _calibration(file):
            values = np.float32(line[0]) + np.float32(line[1]) * values
        elif as_shown and (palette := _palette(page)) is not None:
            values = (
                (palette @ LUMA)
                .round()
                .astype(np.uint8)[values.astype(series.dtype if series.dtype != bool else np.uint8)]
            )
        elif white and page.photometric == PHOTOMETRIC.MINISWHITE:
            values = white - values
        swap, rows, columns = _turn(series)
        return np.asarray((values.swapaxes(-1, -2) if swap else values)[..., ::rows, ::columns])


def _axes(series: Any) -> dict[str, int]:
    """Time, planes, rows and columns. ImageJ calls the frames of a plain stack planes too."""
    sizes, order = dict(zip(series.axes, series.shape, strict=True)), {}
    others = [a for a in sizes if a not in "YXC" and sizes[a] > 1 and a != "S"]
    others += ["S"] * ("S" in sizes and not _is_one_pixel(series))
    letters = iter("tzc" if "T" not in others else "zc")
    for axis in others:
        order["t" if axis == "T" else next(letters)] = sizes[axis]
    sides = [sizes.get("Y", 1), sizes.get("X", 1)][:: -1 if _turn(series)[0] else 1]
    return order | dict(zip("yx", sides, strict=True))


def _arrays(path: Path, file: Any, number: int) -> Iterator[StoredArray]:
    series, line = file.series[number], _calibration(file)
    palette, axes, size_um = _palette(series.keyframe), _axes(series), _pixel_um(file, number)
    # A palette of colours may only dress up measured values.
    is_dressed = palette is not None and not line and bool(np.ptp(palette, axis=1).any())
    for channel in range(series.shape[series.axes.index("C")]) if "C" in series.axes else [None]:
        name = f"series {number + 1}" + ("" if channel is None else f", channel {channel + 1}")
        for as_shown in (False, True) if is_dressed else (True,):
            is_colour = series.keyframe.photometric not in _GREY or (is_dressed and as_shown)
            white = 255 if palette is not None and as_shown else _white(file, number)
            yield StoredArray(
                name + (", as stored", ", as shown")[as_shown] * is_dressed,
                tuple(axes.values()),
                series.dtype,
                partial(_load, path, number, channel, as_shown=as_shown),
                axes="".join(axes),
                white=None if line else white,
                unit=str(file.imagej_metadata.get("vunit", "")) if line else "",
                pixel_um=size_um[::-1] if size_um and _turn(series)[0] else size_um,
                notes=(COLOURED,) * is_colour + ("Its calibration was applied.",) * bool(line),
            )


def read_tiff(path: Path) -> list[StoredArray]:
    with _open(path) as file:
        return [
            array for number in range(len(file.series)) for array in _arrays(path, file, number)
        ]
