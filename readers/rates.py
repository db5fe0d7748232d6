"""Turning a file's values into Hz per bin, without guessing where a guess could be wrong."""

from collections.abc import Callable

import numpy as np

from decoder.scale import LOG_FULL_SCALE
from readers.choices import DEFAULT_PEAK_HZ, QuestionError, Reading, option
from readers.contents import StoredArray
from readers.survey import Survey, measured
from readers.units import is_hz
from simulation.errors import InputError
from simulation.maps import check_rates
from simulation.spec import SetupSpec

#: Value by value, and never changing their order, so that it can be done to a part at a time.
Conversion = Callable[[np.ndarray], np.ndarray]

_THESIS_HZ_PER_SPIKE = 1000 / 150
#: No light holds a whole map near this.
_HIGHEST_MEAN_HZ = 200.0
#: The cortex rests at several times this.
LOWEST_PEAK_HZ = 1.0

_AS_THESIS = option("They are log-scaled, as in the thesis", units="thesis")
_AS_HZ = option("They are in Hz", units="hz")
AS_ARBITRARY = option(f"Let the highest stand for {DEFAULT_PEAK_HZ:g} Hz", units="arbitrary")


def _check_measured(survey: Survey, array: StoredArray, reading: Reading) -> None:
    if not survey.known:
        raise InputError("Every value is NaN.")
    if np.isinf([survey.low, survey.high]).any():
        raise InputError("Some of the values are infinite. Replace them with numbers or NaN.")
    if survey.known < survey.size and not reading.settle(
        "missing", "mask" if array.has_gaps else None
    ):
        raise QuestionError(
            f"{survey.size - survey.known:,} of the {survey.size:,} values are NaN. Say what "
            "that means, as `missing`: mask or zero.",
            [
                option("They were not measured: leave them out", missing="mask"),
                option("They are 0 Hz", missing="zero"),
            ],
        )


def _undo_log(survey: Survey) -> Conversion:
    """The thesis also takes off a mean, so a centred map's lowest value stands for silence."""
    return lambda values: np.expm1((values - min(survey.low, 0)) * LOG_FULL_SCALE)


def _is_log_of_spikes(values: np.ndarray, survey: Survey) -> bool:
    if survey.low < 0 or survey.high > 1:
        return False
    has_three_values, most = False, 0.0
    for part in measured(values):
        spikes = _undo_log(survey)(part) / _THESIS_HZ_PER_SPIKE
        if np.abs(spikes - spikes.round()).max() >= 0.05:
            return False
        has_three_values |= bool(((part > survey.low) & (part < survey.high)).any())
        most = max(most, spikes.max())
    return has_three_values and most > 1


def _without_negatives(survey: Survey, reading: Reading) -> Conversion:
    found = f"{survey.negative:,} of the values are negative, down to {survey.low:g}"
    if (way := reading.settle("negatives")) is None:
        raise QuestionError(
            f"{found}, and a firing rate cannot be. Set `negatives` to zero or shift, or `units` "
            "to thesis for a map that is log-scaled and centred.",
            [
                *([_AS_THESIS] if survey.high - survey.low <= 1.001 else []),
                option("Set them to zero", negatives="zero"),
                option("Shift all values up", negatives="shift"),
            ],
        )
    done = "They were set to zero" if way == "zero" else "All were shifted, to start at zero"
    reading.notes.append(f"{found}. {done}.")
    return lambda values: values.clip(0) if way == "zero" else values - survey.low


def _usual_units(
    values: np.ndarray, survey: Survey, array: StoredArray, spec: SetupSpec, reading: Reading
) -> str:
    if _is_log_of_spikes(values, survey):
        raise QuestionError(
            "These values look log-scaled, as the thesis's are. Set `units` to thesis or hz.",
            [_AS_THESIS, _AS_HZ],
        )
    if is_hz(array.unit) and not reading.asked.peak_rate_hz:
        return "hz"
    if (
        array.white
        or array.unit
        or reading.asked.peak_rate_hz
        or survey.low < 0
        or array.dtype.kind == "c"
    ):
        return "arbitrary"
    if 0 < survey.high <= LOWEST_PEAK_HZ:
        raise QuestionError(
            f"The values reach only {survey.high:.3g}, which as Hz is far below resting activity. "
            "Give a peak rate to rescale them, or set `units` to thesis or hz.",
            [AS_ARBITRARY, _AS_THESIS, _AS_HZ],
        )
    is_pixels = array.dtype in (np.uint8, np.uint16) and survey.high >= 255
    is_possible = survey.high <= spec.max_rate_hz
    if is_pixels or not is_possible or not survey.mean <= _HIGHEST_MEAN_HZ:
        raise QuestionError(
            f"The values reach {survey.high:g} and average {survey.mean:.3g}, which does not "
            "look like Hz. Give a peak rate to rescale them, or set `units` to hz.",
            [AS_ARBITRARY, *([_AS_HZ] if is_possible else [])],
        )
    return "hz"


def _from_units(survey: Survey, units: str, spec: SetupSpec, reading: Reading) -> Conversion:
    if units == "thesis":
        if survey.high - min(survey.low, 0) > 1.001:
            raise InputError("The thesis's log-scaled values span 1 at most, and these span more.")
        reading.notes.append("The thesis's log scale was undone, with 1 as 800 Hz.")
        return _undo_log(survey)
    unsigned: Conversion = _without_negatives(survey, reading) if survey.low < 0 else np.asarray
    factor = 1.0
    if units == "hz-per-cell":
        reading.notes.append(f"Its rates per cell count for {spec.cells_per_bin:.3g} cells a bin.")
        factor = spec.cells_per_bin
    elif units == "counts":
        if (duration_ms := reading.settle("duration_ms")) is None:
            raise QuestionError(
                "Give the time over which these spikes were counted, as `duration_ms`.",
                [option(f"One trial, of {spec.trial_ms} ms", duration_ms=spec.trial_ms)],
            )
        reading.notes.append(f"Its values are spikes per bin in {duration_ms:g} ms.")
        factor = 1000 / duration_ms
    return lambda values: unsigned(values) * factor


def rescaled(rates_hz: np.ndarray, spec: SetupSpec, reading: Reading) -> np.ndarray:
    """A map on the grid, at the peak rate if there is one."""
    peak = float(np.nanmax(rates_hz))
    usual_hz = DEFAULT_PEAK_HZ if reading.choices.get("units") == "arbitrary" else None
    if peak_hz := reading.settle("peak_rate_hz", usual_hz):
        if peak == 0:
            raise InputError("The map is zero everywhere, so it has no peak to scale.")
        reading.notes.append(f"It is scaled to a peak of {peak_hz:g} Hz.")
        rates_hz, peak = rates_hz / peak * peak_hz, peak_hz
    check_rates(np.array([[peak]]), spec.max_rate_hz)
    return rates_hz


def to_rates(
    values: np.ndarray, array: StoredArray, spec: SetupSpec, reading: Reading
) -> Conversion:
    """What turns them into Hz per bin, or into a multiple of that to be `rescaled`."""
    _check_measured(survey := Survey.of(values), array, reading)
    has_peak = reading.settle("peak_rate_hz")
    with np.errstate(over="ignore", invalid="ignore"):
        units = reading.settle("units") or reading.settle(
            "units", _usual_units(values, survey, array, spec, reading)
        )
        convert = _from_units(survey, units, spec, reading)
        peak = float(convert(np.array(survey.high)))
    if units == "arbitrary":
        stated = f", in {array.unit[:40]}" * bool(array.unit)
        reading.notes.append(f"Its values run from {survey.low:g} to {survey.high:g}{stated}.")
    if not (has_peak or units == "arbitrary") or not np.isfinite(peak):
        check_rates(np.array([[peak]]), spec.max_rate_hz)
        peak = 1
    return lambda part: convert(part.astype(float)) / (peak or 1)


def to_picture(values: np.ndarray, array: StoredArray) -> Conversion:
    """What turns them into brightness, from 0 to 1."""
    white = array.white or 1
    low, high = float(values.min()) / white, float(values.max()) / white
    if not (low >= 0 and high <= 1):
        raise InputError(f"A picture must lie in [0, 1], but this runs from {low:g} to {high:g}.")
    return lambda part: np.divide(part, white, dtype=np.float32)
