"""From a file to the LEDs' drives: one pattern, or the frames of a film."""

import math
from functools import partial

import numpy as np

from readers.choices import Option, QuestionError, Reading
from readers.contents import StoredArray
from readers.files import is_risky, read_variable
from readers.isolation import isolated
from readers.rates import to_picture
from readers.reading import Upload, maps_in
from simulation.errors import InputError
from simulation.maps import check_finite, fit_picture

#: A minute in frames of 10 ms fits, on an array of up to 129 x 129.
MOST_DRIVES = 100_000_000


def _require_room(count: int) -> None:
    if count > MOST_DRIVES:
        raise InputError(
            f"This light has {count:,} values, and may have {MOST_DRIVES:,}. Use longer frames, or "
            "give a pulse train by its rate and width."
        )


def _read(upload: Upload, reading: Reading) -> np.ndarray:
    (variable, _), leds = read_variable(upload.files, reading), upload.spec.leds
    if not isinstance(variable, StoredArray):
        raise InputError(f"The file holds {variable.description}, and no light.")
    _require_room(math.prod(variable.shape))
    is_plain = upload.name.lower().endswith(".npy") and variable.dtype.kind in "biuf"
    if is_plain and variable.shape[-2:] == leds.shape and not upload.choices.axes:
        return variable.load()
    frames, _ = maps_in(variable, None, reading, just_one=False)
    check_finite(frames)
    if not variable.white:
        return frames
    convert = to_picture(frames, variable)
    reading.notes.append("White was taken as full drive.")
    if frames.shape[1:] == leds.shape:
        return convert(frames)
    _require_room(len(frames) * leds.count**2)
    rows, columns = frames.shape[1:]
    reading.notes.append(f"Resampled from {rows} x {columns} to {leds.count} x {leds.count}.")
    return np.array([fit_picture(frame, leds, convert=convert) for frame in frames]).clip(0, 1)


def _attempt(upload: Upload) -> tuple[np.ndarray | str, list[str], tuple[Option, ...]]:
    """A question comes back as values, which can leave a process."""
    try:
        drives = _read(upload, reading := Reading(upload.choices))
    except QuestionError as error:
        return str(error), [], tuple(error.options)
    reading.note_idle_choices()
    return drives, reading.notes, ()


def read_drives(upload: Upload) -> tuple[np.ndarray, list[str]]:
    """With notes on what was done. Pictures are fitted to the LEDs, and numbers never are."""
    attempt = partial(_attempt, upload)
    drives, notes, options = isolated(attempt) if any(map(is_risky, upload.files)) else attempt()
    if isinstance(drives, str):
        raise QuestionError(drives, options)
    return drives, notes
