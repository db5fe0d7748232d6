"""From files to what would be stored. The preview, the upload and the commands share this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from readers import placing, stacks
from readers.cell_maps import cell_map
from readers.choices import Choices, Option, QuestionError, Reading
from readers.contents import CellRates, NamedFile, SpikeTimes, StoredArray
from readers.files import is_risky, positions_in, read_variable
from readers.formats import phy
from readers.geometry import Footprint, upright
from readers.isolation import isolated
from readers.rates import rescaled, to_picture, to_rates
from simulation.errors import InputError
from simulation.spec import SetupSpec


@dataclass(frozen=True)
class Upload:
    #: One, unless they are NEST's or Kilosort's.
    files: Sequence[NamedFile]
    spec: SetupSpec
    choices: Choices
    positions: NamedFile | None = None
    #: A `map`, a `picture` for the LEDs, or a picture whose activity is `seen` or `predicted`.
    kind: str = "map"

    @property
    def name(self) -> str:
        return "Kilosort" if phy.is_among(self.files) else self.files[0].name

    @property
    def is_picture(self) -> bool:
        return self.kind != "map"


@dataclass(frozen=True)
class Finding:
    reading: Reading
    #: A map in Hz, a pattern, or a picture of the field of view. Without one, there is a problem.
    values: np.ndarray | None = None
    #: The bins that the file says something about, if that is not all of them.
    region: np.ndarray | None = None
    problem: str = ""
    options: tuple[Option, ...] = ()


def _masked(stack: np.ndarray, mask: StoredArray, axes: str, reading: Reading) -> np.ndarray:
    inside = np.nan_to_num(mask.load().squeeze()) != 0
    inside = inside if axes.index("y") < axes.index("x") else inside.T
    if inside.shape != stack.shape[1:]:
        raise InputError(f"The mask is shaped {mask.shape}, and the map {stack.shape[1:]}.")
    reading.notes.append(f"Where the variable {mask.name} is 0, the map counts as unmeasured.")
    return np.where(inside, stack, np.float32(np.nan))


def maps_in(
    array: StoredArray, mask: StoredArray | None, reading: Reading, *, just_one: bool
) -> tuple[np.ndarray, Footprint | None]:
    """Shaped (map, row, column), in real numbers, with row 0 on top."""
    stack = stacks.as_stack(array, axes := stacks.settle_axes(array, reading), reading)
    if just_one:
        stack = stacks.pick_map(stack, reading)[None]
    stack = stacks.real_part(stack, reading)
    return upright(_masked(stack, mask, axes, reading) if mask else stack, array, axes, reading)


def _of_cells(cells: SpikeTimes | CellRates, upload: Upload, reading: Reading) -> np.ndarray:
    if upload.is_picture:
        raise InputError(f"The file holds {cells.description}, and no picture.")
    positions = positions_in(upload.positions) if upload.positions else None
    return cell_map(cells, positions, upload.spec, reading)


def _read(upload: Upload, reading: Reading) -> Finding:
    (variable, mask), spec = read_variable(upload.files, reading), upload.spec
    if isinstance(variable, StoredArray):
        (values,), footprint = maps_in(variable, mask, reading, just_one=True)
        if upload.kind in ("seen", "predicted"):
            return Finding(
                reading, placing.in_view(values, to_picture(values, variable), spec, reading)
            )
        if upload.is_picture:
            pattern = placing.on_grid(
                values, to_picture(values, variable), footprint, spec.leds, reading
            )
            reading.choices.pop("missing", None)
            if spec.white_drive < 1:
                reading.notes.append(f"White is shown at a drive of {spec.white_drive:g}.")
            return Finding(reading, spec.white_drive * np.nan_to_num(pattern).clip(0, 1))
        convert = to_rates(
            values, replace(variable, has_gaps=True) if mask else variable, spec, reading
        )
        values = placing.on_grid(values, convert, footprint, spec.grid, reading)
    else:
        values = _of_cells(variable, upload, reading)
    values = rescaled(values, spec, reading)
    known, region = ~np.isnan(values), None
    if (
        not known.all()
        and reading.settle("missing", reading.choices.get("missing", "mask")) == "mask"
    ):
        region = known
        reading.notes.append(
            f"It covers {known.mean():.0%} of the map. The rest gets no light, and is not scored."
        )
    return Finding(reading, np.nan_to_num(values).astype(np.float32), region)


def _attempt(upload: Upload) -> Finding:
    reading = Reading(upload.choices)
    try:
        outcome = _read(upload, reading)
    except InputError as error:
        options = error.options if isinstance(error, QuestionError) else ()
        return Finding(reading, problem=str(error), options=tuple(options))
    reading.note_idle_choices()
    return outcome


def read_upload(upload: Upload) -> Finding:
    attempt, files = partial(_attempt, upload), filter(None, (*upload.files, upload.positions))
    return isolated(attempt) if any(map(is_risky, files)) else attempt()


def own_values(upload: Upload) -> tuple[np.ndarray, list[str]]:
    """Maps before any resampling or rescaling, and notes on them. Only commands call this."""
    variable, mask = read_variable(upload.files, reading := Reading(asked := upload.choices))
    if isinstance(variable, StoredArray):
        just_one = (asked.index, asked.last_index) != (None, None)
        maps, footprint = maps_in(variable, mask, reading, just_one=just_one)
        if footprint:
            height, width = np.multiply(footprint.pixel, maps.shape[1:])
            unit = footprint.unit or "units"
            reading.notes.append(f"It is {height:.4g} {unit} high and {width:.4g} {unit} wide.")
    else:
        maps = _of_cells(variable, upload, reading)[None]
    reading.note_idle_choices()
    return maps, reading.notes


def pictures_in(file: NamedFile) -> Iterator[np.ndarray]:
    """Each picture of a file that needs no choices, in [0, 1]."""
    if is_risky(file):
        raise InputError("Pictures come as PNG, JPEG, WebP, .npy, .npz or a table.")
    variable, _ = read_variable([file], reading := Reading(Choices()))
    if not isinstance(variable, StoredArray):
        raise InputError(f"The file holds {variable.description}, and no picture.")
    stack, _ = maps_in(variable, None, reading, just_one=False)
    return (to_picture(values, variable)(values) for values in stack)
