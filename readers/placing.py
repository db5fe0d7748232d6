"""Laying a map or a picture on a setup's grid."""

import math

import numpy as np

from readers.choices import Reading
from readers.geometry import Footprint, settle_length_unit
from readers.rates import Conversion
from readers.units import UM_PER
from simulation.errors import InputError
from simulation.maps import Grid, fit_picture
from simulation.spec import UM_PER_DEGREE, SetupSpec

_VIEW_PIXEL_DEG = 0.025


def _stated_um(
    shape: tuple[int, ...], footprint: Footprint, grid: Grid, reading: Reading
) -> tuple[np.ndarray, np.ndarray]:
    """A pixel's height and width, and the middle's x and y."""
    pixel, centre = np.array(footprint.pixel), np.array(footprint.centre)
    if reading.asked.pixel_um:
        factor = reading.asked.pixel_um / pixel[1]
    else:
        factor = UM_PER[settle_length_unit(float((pixel * shape).max()), footprint.unit, reading)]
    pixel_um, centre_um = pixel * factor, centre * factor
    half_um = (pixel_um * shape)[::-1] / 2
    # Coordinates that count from a corner, or from far away, do not say where the array is.
    corner_um = np.abs(centre_um) - half_um
    is_from_a_corner = (np.abs(corner_um) <= 0.75 * pixel_um[::-1])[centre_um != 0].all()
    is_near = (corner_um < 0).all() or (
        np.abs(centre_um) + half_um <= grid.side_um / 2 + 1e-6
    ).all()
    return pixel_um, centre_um * (is_near and not is_from_a_corner)


def on_grid(
    values: np.ndarray,
    convert: Conversion,
    footprint: Footprint | None,
    grid: Grid,
    reading: Reading,
) -> np.ndarray:
    """With NaN where nothing was measured."""
    (rows, columns), asked = values.shape, reading.asked
    usual_um, middle_um = np.full(2, grid.side_um / max(rows, columns)), np.zeros(2)
    if footprint:
        usual_um, middle_um = _stated_um(values.shape, footprint, grid, reading)
    width_um = reading.settle("pixel_um", float(usual_um[1]))
    height_um = float(width_um * usual_um[0] / usual_um[1])
    x_um, y_um = (
        reading.settle(n, float(um) + 0.0)
        for n, um in zip(("x_um", "y_um"), middle_um, strict=True)
    )
    is_placed = footprint or asked.pixel_um or x_um or y_um
    if values.shape != grid.shape or is_placed:
        around = f", around x = {x_um:g}, y = {y_um:g} µm" if is_placed else ""
        reading.notes.append(
            f"Resampled from {rows} x {columns}, {rows * height_um:.4g} µm high and "
            f"{columns * width_um:.4g} µm wide{around}, to {grid.count} x {grid.count}."
        )
    if rows != columns and not is_placed and reading.choices.get("missing") != "mask":
        reading.notes.append("It is not square, so it was centred, with zeros beside it.")
        reading.settle("missing", "zero")
    total, share = (
        fit_picture(values, grid, (height_um, width_um), (x_um, y_um), each)
        for each in (lambda part: np.nan_to_num(convert(part)), lambda part: ~np.isnan(part))
    )
    if not (share > 0.5).any():
        raise InputError("Placed so, it covers no bin. Check its µm per pixel and its centre.")
    edge_um = grid.side_um / 2
    inside = math.prod(
        (min(um + side_um / 2, edge_um) - max(um - side_um / 2, -edge_um)) / side_um
        for um, side_um in ((x_um, columns * width_um), (y_um, rows * height_um))
    )
    if inside < 0.995:
        reading.notes.append(f"{1 - inside:.0%} of its area lies outside, and was cut off.")
    return np.where(share > 0.5, total / np.maximum(share, 0.5), np.float32(np.nan))


def in_view(
    picture: np.ndarray, convert: Conversion, spec: SetupSpec, reading: Reading
) -> np.ndarray:
    """Its central square, on pixels far finer than the retina resolves."""
    view = Grid(math.ceil(spec.field_deg / _VIEW_PIXEL_DEG), _VIEW_PIXEL_DEG)
    reading.notes.append(
        f"It is cropped to its central square, which fills the eye's field of {spec.field_deg:g}°. "
        f"The map covers the middle {spec.grid.side_um / UM_PER_DEGREE:g}°."
    )
    return fit_picture(picture, view, view.side_um / min(picture.shape), convert=convert).clip(0, 1)
