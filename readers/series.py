"""Long arrays, for recordings and datasets, from any format. They are read a part at a time."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from readers.choices import DEFAULT_PEAK_HZ, Choices, QuestionError, Reading, option
from readers.contents import NamedFile, SpikeTimes, StoredArray, Variable
from readers.counting import counts_in_frames
from readers.files import Table, choose, is_risky, variables_in
from readers.formats.numpy_files import read_numbers
from readers.isolation import isolated
from readers.rates import AS_ARBITRARY, LOWEST_PEAK_HZ
from readers.tables.layouts import read_sheet
from readers.units import is_hz
from simulation.errors import InputError

#: How a variable is commonly named, for each part that it can play.
_NAMES = {
    "frames": "stim|frame|movie|image",
    "counts": "count|spikes?_?per|units",
    "electrodes": "electrode|channel",
    "stimuli": "stim|pattern|light",
    "activity": "act|rate|resp",
}
_AT_ONCE = 256


class Series(NamedTuple):
    #: It maps the values anew at each call, so that the pages that were read can be let go.
    source: Callable[[], np.ndarray]
    unit: str = ""
    #: When each frame begins, if the file says.
    onsets_s: np.ndarray | None = None
    notes: tuple[str, ...] = ()


def _is_numbers(variable: Variable | Table) -> bool:
    return not isinstance(variable, StoredArray) or (
        variable.dtype.kind in "biuf" and all(variable.shape)
    )


def _chosen(file: NamedFile, part: str, reading: Reading) -> Variable:
    variables = variables_in(file, reading)
    names = [each.name for each in variables if _is_numbers(each)]
    if len(named := [name for name in names if re.search(_NAMES[part], name, re.I)]) == 1:
        reading.asked = Choices(variable=reading.asked.variable or named[0])
    chosen = choose(variables, reading, _is_numbers, "numbers")
    return read_sheet(chosen.open(), reading, "matrix") if isinstance(chosen, Table) else chosen


def _unpack(
    file: NamedFile, part: str, variable: str | None, out: Path, edges_s: np.ndarray | None
) -> Series:
    found, onsets_s = _chosen(file, part, reading := Reading(Choices(variable=variable))), None
    reading.notes += found.notes
    if isinstance(found, StoredArray):
        values, onsets_s = found.load(), found.onsets_s() if found.onsets_s else None
        if len(found.axes) == 3 and {*found.axes} == {*"tyx"}:
            values = values.transpose([found.axes.index(axis) for axis in "tyx"])
    elif isinstance(found, SpikeTimes) and edges_s is not None:
        values = counts_in_frames(found, edges_s, reading)
    else:
        raise InputError(f"The file holds {found.description}, and no array.")
    np.save(out, values)
    notes = tuple(f"In the {part}: {note}" for note in reading.notes)
    return Series(partial(read_numbers, out), getattr(found, "unit", ""), onsets_s, notes)


def read_series(
    file: NamedFile,
    part: str,
    variable: str | None,
    folder: Path,
    edges_s: np.ndarray | None = None,
) -> Series:
    """It is unpacked into `folder`. Spike times are counted between the frames' `edges_s`."""
    try:
        if file.ending in (".npy", ""):
            read_numbers(file.path)
            return Series(partial(read_numbers, file.path))
        unpack = partial(_unpack, file, part, variable or None, folder / f"{part}.npy", edges_s)
        return isolated(unpack) if is_risky(file) else unpack()
    except InputError as error:
        said = f"In the {part}: {error}".replace("`variable`", f"`{part}_variable`")
        names = (each["choices"].get("variable") for each in getattr(error, "options", ()))
        ways = [option(name, **{f"{part}_variable": name}) for name in dict.fromkeys(names) if name]
        raise (QuestionError(said, ways) if ways else InputError(said)) from error


def gain_to_hz(activity: Series, units: str | None, peak_rate_hz: float | None) -> float:
    """Maps of spikes have silent bins. Those that have none are more likely a camera's."""
    count = len(np.atleast_1d(activity.source()))
    if peak_rate_hz or units == "arbitrary":
        parts = (
            np.atleast_1d(activity.source())[n : n + _AT_ONCE] for n in range(0, count, _AT_ONCE)
        )
        if (
            not 0
            < (peak := max((float(part.max(initial=0)) for part in parts), default=0))
            < np.inf
        ):
            raise InputError("The activity has no highest value to scale.")
        return (peak_rate_hz or DEFAULT_PEAK_HZ) / peak
    sample = np.atleast_1d(activity.source())[:_AT_ONCE]
    if units or is_hz(activity.unit) or not sample.size or not sample.min() >= 0:
        return 1.0
    if activity.unit or np.mean(sample == 0) < 0.01 or 0 < sample.max() <= LOWEST_PEAK_HZ:
        raise QuestionError(
            f"The activity runs from {sample.min():.3g} to {sample.max():.3g}, and does not look "
            "like rates of spikes. Give a `peak_rate_hz` to rescale it, or set `units` to hz.",
            [
                AS_ARBITRARY,
                option("It is in Hz", units="hz"),
            ],
        )
    return 1.0
