"""Turning a file's values into Hz per bin, without guessing where a guess could be wrong."""

import numpy as np

from backend.targets.choices import DEFAULT_PEAK_HZ, QuestionError, Reading, option
from backend.targets.formats.contents import Array
from decoder.scale import LOG_FULL_SCALE
from simulation.errors import InputError
from simulation.maps import MAX_RATE_HZ, check_rates
from simulation.spec import SetupSpec

_NAMES_OF_HZ = {"hz", "hertz", "spikes/s", "sp/s", "1/s", "spikes/second"}
_THESIS_HZ_PER_SPIKE = 1000 / 150
#: No light holds a whole map near this.
_HIGHEST_MEAN_HZ = 200.0

_AS_THESIS = option("They are log-scaled, as in the thesis", units="thesis")
_AS_HZ = option("They are in Hz", units="hz")
_AS_ARBITRARY = option(f"Let the highest stand for {DEFAULT_PEAK_HZ:g} Hz", units="arbitrary")


def cells_per_bin(spec: SetupSpec) -> float:
    return spec.density_per_mm2 * (spec.bin_um / 1000) ** 2


def measured_pixels(values: np.ndarray, reading: Reading) -> np.ndarray:
    if np.isinf(values).any():
        raise InputError("Some of the values are infinite. Replace them with numbers or NaN.")
    if not (measured := ~np.isnan(values)).any():
        raise InputError("Every value is NaN.")
    if not measured.all() and reading.settle("missing") is None:
        raise QuestionError(
            f"{np.count_nonzero(~measured):,} of the {values.size:,} values are NaN. Say what "
            "that means, as `missing`: mask or zero.",
            [
                option("They were not measured: leave them out", missing="mask"),
                option("They are 0 Hz", missing="zero"),
            ],
        )
    return np.asarray(measured)


def _undo_log(values: np.ndarray) -> np.ndarray:
    """The thesis also takes off a mean, so a centred map's lowest value stands for silence."""
    return np.asarray(np.expm1((values - min(values.min(), 0)) * LOG_FULL_SCALE))


def _is_log_of_spikes(values: np.ndarray) -> bool:
    if values.min() < 0 or values.max() > 1 or len(np.unique(values)) < 3:
        return False
    spikes = _undo_log(values) / _THESIS_HZ_PER_SPIKE
    return bool(np.abs(spikes - spikes.round()).max() < 0.05 and spikes.max() > 1)


def _without_negatives(values: np.ndarray, reading: Reading) -> np.ndarray:
    count, lowest = np.count_nonzero(values < 0), values.min()
    found = f"{count:,} of the values are negative, down to {lowest:g}"
    if (way := reading.settle("negatives")) is None:
        raise QuestionError(
            f"{found}, and a firing rate cannot be. Set `negatives` to zero or shift, or `units` "
            "to thesis for a map that is log-scaled and centred.",
            [
                *([_AS_THESIS] if np.ptp(values) <= 1.001 else []),
                option("Set them to zero", negatives="zero"),
                option("Shift all values up", negatives="shift"),
            ],
        )
    done = "They were set to zero" if way == "zero" else "All were shifted, to start at zero"
    reading.notes.append(f"{found}. {done}.")
    return np.asarray(values.clip(0) if way == "zero" else values - lowest)


def _usual_units(values: np.ndarray, array: Array, reading: Reading) -> str:
    if _is_log_of_spikes(values):
        raise QuestionError(
            "These values look log-scaled, as the thesis's are. Set `units` to thesis or hz.",
            [_AS_THESIS, _AS_HZ],
        )
    if array.unit.lower() in _NAMES_OF_HZ and not reading.asked.peak_rate_hz:
        return "hz"
    if array.white or array.unit or reading.asked.peak_rate_hz or values.min() < 0:
        return "arbitrary"
    is_pixels = array.dtype in (np.uint8, np.uint16) and values.max() >= 255
    if is_pixels or values.max() > MAX_RATE_HZ or values.mean() > _HIGHEST_MEAN_HZ:
        raise QuestionError(
            f"The values reach {values.max():g} and average {values.mean():.3g}, which does not "
            "look like Hz. Give a peak rate to rescale them, or set `units` to hz.",
            [_AS_ARBITRARY, *([_AS_HZ] if values.max() <= MAX_RATE_HZ else [])],
        )
    return "hz"


def _converted(values: np.ndarray, units: str, spec: SetupSpec, reading: Reading) -> np.ndarray:
    if units == "thesis":
        if values.max() - min(values.min(), 0) > 1.001:
            raise InputError("The thesis's log-scaled values span 1 at most, and these span more.")
        reading.notes.append("The thesis's log scale was undone, with 1 as 800 Hz.")
        return _undo_log(values)
    if values.min() < 0:
        values = _without_negatives(values, reading)
    if units == "hz-per-cell":
        reading.notes.append(f"Its rates per cell count for {cells_per_bin(spec):.3g} cells a bin.")
        return np.asarray(values * cells_per_bin(spec))
    if units == "counts":
        if (duration_ms := reading.settle("duration_ms")) is None:
            raise QuestionError(
                "Give the time over which these spikes were counted, as `duration_ms`.",
                [option(f"One trial, of {spec.trial_ms} ms", duration_ms=spec.trial_ms)],
            )
        reading.notes.append(f"Its values are spikes per bin in {duration_ms:g} ms.")
        return np.asarray(values * 1000 / duration_ms)
    return values


def rescaled(rates_hz: np.ndarray, reading: Reading, peak_hz: float | None = None) -> np.ndarray:
    """To the user's peak rate, or else to `peak_hz`, if there is either."""
    if peak_hz := reading.settle("peak_rate_hz", peak_hz):
        if (peak := np.nanmax(rates_hz)) == 0:
            raise InputError("The map is zero everywhere, so it has no peak to scale.")
        rates_hz = rates_hz / peak * peak_hz
        reading.notes.append(f"Its highest value, {peak:g}, stands for {peak_hz:g} Hz.")
    check_rates(np.nan_to_num(rates_hz, posinf=np.inf))
    return rates_hz


def as_rates(values: np.ndarray, array: Array, spec: SetupSpec, reading: Reading) -> np.ndarray:
    """Hz per bin, with NaN where the file has it."""
    measured, rates_hz = measured_pixels(values, reading), np.full(values.shape, np.nan)
    reading.settle("peak_rate_hz")
    with np.errstate(over="ignore", invalid="ignore"):
        units = reading.settle("units") or reading.settle(
            "units", _usual_units(values[measured], array, reading)
        )
        rates_hz[measured] = _converted(values[measured], units, spec, reading)
        rates_hz = rescaled(rates_hz, reading, DEFAULT_PEAK_HZ if units == "arbitrary" else None)
    if array.unit and units == "arbitrary":
        reading.notes.append(f"The file gives its unit as {array.unit[:40]}.")
    if (peak_hz := np.nanmax(rates_hz)) <= 1:
        reading.notes.append(
            f"Read as Hz, its peak of {peak_hz:g} is below resting activity. Give a peak rate to "
            "rescale it."
        )
    return rates_hz


def as_picture(values: np.ndarray, array: Array) -> np.ndarray:
    picture = values / (array.white or 1)
    if not (picture.min() >= 0 and picture.max() <= 1):
        raise InputError(
            f"A picture must lie in [0, 1], but this runs from {picture.min():g} to "
            f"{picture.max():g}."
        )
    return np.asarray(picture)
