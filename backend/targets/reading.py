"""From a file to what would be stored. The preview, the upload and the commands share this."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from backend.targets.choices import Choices, Option, QuestionError, Reading
from backend.targets.formats.contents import Array, Positions, Spikes
from backend.targets.formats.lists import read_positions
from backend.targets.isolation import isolated
from backend.targets.rates import Conversion, rescaling, to_picture, to_rates
from backend.targets.readers import NamedFile, format_of, read_variable
from backend.targets.spike_maps import spike_map
from backend.targets.stacks import as_stack, pick_map
from simulation.errors import InputError
from simulation.maps import Grid, fit_picture
from simulation.spec import UM_PER_DEGREE, SetupSpec

_VIEW_PIXEL_DEG = 0.025


@dataclass(frozen=True)
class Upload:
    file: NamedFile
    spec: SetupSpec
    choices: Choices
    positions: NamedFile | None = None
    #: A `map`, a `picture` for the LEDs, or a picture whose activity is `seen` or `predicted`.
    kind: str = "map"

    @property
    def is_picture(self) -> bool:
        return self.kind != "map"


@dataclass(frozen=True)
class Outcome:
    reading: Reading
    #: A map in Hz, a pattern, or a picture of the field of view. Without one, there is a problem.
    values: np.ndarray | None = None
    #: The bins that the file says something about, if that is not all of them.
    region: np.ndarray | None = None
    problem: str = ""
    options: tuple[Option, ...] = ()


def _placed(values: np.ndarray, convert: Conversion, grid: Grid, reading: Reading) -> np.ndarray:
    """On the grid, with NaN where nothing was measured."""
    (rows, columns), asked = values.shape, reading.asked
    pixel_um = reading.settle("pixel_um", grid.side_um / max(rows, columns))
    centre_um = reading.settle("x_um", 0.0), reading.settle("y_um", 0.0)
    is_placed = asked.pixel_um or any(centre_um)
    if values.shape != grid.shape or is_placed:
        around = f", around x = {centre_um[0]:g}, y = {centre_um[1]:g} µm" if is_placed else ""
        reading.notes.append(
            f"Resampled from {rows} x {columns}, at {pixel_um:.4g} µm per pixel{around}, to "
            f"{grid.count} x {grid.count}."
        )
    if rows != columns and not is_placed and asked.missing != "mask":
        reading.notes.append("It is not square, so it was centred, with zeros beside it.")
        reading.settle("missing", "zero")
    total, share = (
        fit_picture(values, grid, pixel_um, centre_um, each)
        for each in (lambda part: np.nan_to_num(convert(part)), lambda part: ~np.isnan(part))
    )
    if not (share > 0.5).any():
        raise InputError("Placed so, it covers no bin. Check its µm per pixel and its centre.")
    return np.where(share > 0.5, total / np.maximum(share, 0.5), np.float32(np.nan))


def _in_view(
    picture: np.ndarray, convert: Conversion, spec: SetupSpec, reading: Reading
) -> np.ndarray:
    """Its central square, on pixels far finer than the retina resolves."""
    view = Grid(math.ceil(spec.field_deg / _VIEW_PIXEL_DEG), _VIEW_PIXEL_DEG)
    reading.notes.append(
        f"It is cropped to its central square, which fills the eye's field of {spec.field_deg:g}°. "
        f"The map covers the middle {spec.grid.side_um / UM_PER_DEGREE:g}°."
    )
    return fit_picture(picture, view, view.side_um / min(picture.shape), convert=convert).clip(0, 1)


def _positions(file: NamedFile | None) -> Positions | None:
    try:
        return read_positions(file.path) if file else None
    except InputError as error:
        raise InputError(f"In the positions: {error}") from error


def _read(upload: Upload, reading: Reading) -> Outcome:
    variable, spec = read_variable(upload.file, reading), upload.spec
    if isinstance(variable, Spikes):
        if upload.is_picture:
            raise InputError(f"The file holds {variable.description}, and no picture.")
        values = spike_map(variable, _positions(upload.positions), spec, reading)
        values = rescaling(float(np.nanmax(values)), spec, reading)(values)
    else:
        values = pick_map(as_stack(variable, reading), reading)
        if upload.kind in ("seen", "predicted"):
            return Outcome(reading, _in_view(values, to_picture(values, variable), spec, reading))
        if upload.is_picture:
            pattern = _placed(values, to_picture(values, variable), spec.leds, reading)
            reading.choices.pop("missing", None)
            return Outcome(reading, np.nan_to_num(pattern).clip(0, 1))
        values = _placed(values, to_rates(values, variable, spec, reading), spec.grid, reading)
    known, region = ~np.isnan(values), None
    if (
        not known.all()
        and reading.settle("missing", reading.choices.get("missing", "mask")) == "mask"
    ):
        region = known
        reading.notes.append(
            f"It covers {known.mean():.0%} of the map. The rest gets no light, and is not scored."
        )
    return Outcome(reading, np.nan_to_num(values).astype(np.float32), region)


def _attempt(upload: Upload) -> Outcome:
    reading = Reading(upload.choices)
    try:
        return _read(upload, reading)
    except InputError as error:
        options = error.options if isinstance(error, QuestionError) else ()
        return Outcome(reading, problem=str(error), options=tuple(options))


def read_upload(upload: Upload) -> Outcome:
    attempt = partial(_attempt, upload)
    return isolated(attempt) if format_of(upload.file).is_risky else attempt()


def own_values(upload: Upload) -> tuple[np.ndarray, list[str]]:
    """Maps before any resampling or rescaling, and notes on them. Only commands call this."""
    variable = read_variable(upload.file, reading := Reading(upload.choices))
    if isinstance(variable, Spikes):
        maps = spike_map(variable, _positions(upload.positions), upload.spec, reading)[None]
    else:
        maps = as_stack(variable, reading)
    return maps, reading.notes


def pictures_in(file: NamedFile) -> Iterator[np.ndarray]:
    """Each picture of a file that needs no choices, in [0, 1]."""
    if format_of(file).is_risky:
        raise InputError("Pictures come as PNG, JPEG, WebP, .npy, .npz or a table.")
    variable = read_variable(file, reading := Reading(Choices()))
    if not isinstance(variable, Array):
        raise InputError(f"The file holds {variable.description}, and no picture.")
    return (to_picture(values, variable)(values) for values in as_stack(variable, reading))
