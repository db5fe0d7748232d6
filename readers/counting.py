"""Each cell's rate: its spikes, over the time for which it was recorded."""

import numpy as np

from readers.choices import QuestionError, Reading, option
from readers.contents import SpikeTimes, check_unpacked
from readers.units import MS_PER
from simulation.errors import InputError

#: A mean rate outside these is more likely a wrong unit than a recording.
_PLAUSIBLE_HZ = 0.2, 300.0
_USUAL_SAMPLING_HZ = 30_000
#: A spike on a window's very end counts, whatever the rounding.
_SLACK_MS = 1e-6


def _span(time: np.ndarray) -> tuple[float, float]:
    """From 0, unless the spikes begin so late that the recording must have too."""
    first, last = float(time.min()), float(time.max())
    return (0.0 if 0 <= first < last / 2 or (first == last and first > 0) else first), last


def _ms_per_unit(spikes: SpikeTimes, reading: Reading) -> float:
    start, stop = _span(spikes.time)
    trials = 1 if spikes.trial is None or _follow_each_other(spikes) else spikes.trial.max() + 1
    per_cell = len(spikes.time) / np.count_nonzero(np.bincount(spikes.cell)) / trials
    are_whole = not (spikes.time % 1).any()
    sampling_hz = reading.asked.sampling_hz or spikes.sampling_hz
    ways = MS_PER | ({"samples": 1000 / (sampling_hz or _USUAL_SAMPLING_HZ)} if are_whole else {})
    seconds = {unit: max((stop - start) * ms / 1000, 1e-9) for unit, ms in ways.items()}
    stated = "samples" if sampling_hz else spikes.time_unit
    is_likely = (
        stated in MS_PER and _PLAUSIBLE_HZ[0] <= per_cell / seconds[stated] <= _PLAUSIBLE_HZ[1]
    )
    is_likely &= not (stated == "s" and are_whole and len(spikes.time) > 20)
    unit = reading.settle("time_unit", stated if is_likely or stated == "samples" else None)
    if unit in MS_PER:
        return MS_PER[unit]
    if unit:
        if reading.settle("sampling_hz", sampling_hz):
            return float(1000 / reading.choices["sampling_hz"])
        raise QuestionError(
            "The times count samples. Give how many make a second, as `sampling_hz`.",
            (option(f"{hz // 1000} kHz", sampling_hz=hz) for hz in (30_000, 25_000, 20_000)),
        )
    problem = (
        f"The file says {stated}, but then it lasts {seconds[stated]:.3g} s, and its cells fire at "
        f"{per_cell / seconds[stated]:.2g} Hz"
        if stated
        else "The file does not say what unit its times are in"
    )
    raise QuestionError(
        f"{problem}. Set `time_unit` to s, ms or us, or give `sampling_hz` for samples.",
        (
            option(
                f"{unit}{' at 30 kHz' * (unit not in MS_PER)}: {length:.3g} s, at "
                f"{per_cell / length:.3g} Hz a cell",
                time_unit=unit,
                **({} if unit in MS_PER else {"sampling_hz": _USUAL_SAMPLING_HZ}),
            )
            for unit, length in seconds.items()
        ),
    )


def _merged(intervals: np.ndarray) -> np.ndarray:
    """In order, with those that overlap joined."""
    starts, stops = intervals[np.argsort(intervals[:, 0])].T
    stops = np.maximum.accumulate(stops)
    is_first = np.r_[True, starts[1:] > stops[:-1]][: len(starts)]
    return np.stack([starts[is_first], stops[np.roll(is_first, -1)]], 1)


def _common(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of two merged lists of intervals."""
    edges = np.unique([*first.ravel(), *second.ravel()])
    pieces = np.stack([edges[:-1], edges[1:]], 1)
    middles = np.nan_to_num(pieces, neginf=-1e300, posinf=1e300).mean(1)
    return np.asarray(pieces[_inside(middles, first, 0) & _inside(middles, second, 0)])


def _inside(time_ms: np.ndarray, windows: np.ndarray, slack_ms: float = _SLACK_MS) -> np.ndarray:
    opened = np.searchsorted(windows[:, 0] - slack_ms, time_ms)
    return np.asarray(opened > np.searchsorted(windows[:, 1] + slack_ms, time_ms))


def _checked(intervals: np.ndarray, what: str) -> np.ndarray:
    if not (sound := np.isfinite(intervals).all(1) & (intervals[:, 1] >= intervals[:, 0])).all():
        raise InputError(
            f"{what} {sound.argmin() + 1} of {len(intervals)} has no end, or none after its start. "
            + ("Mend it, or give `start_ms` and `duration_ms`." if what == "Trial" else "Mend it.")
        )
    return _merged(intervals)


def _follow_each_other(spikes: SpikeTimes) -> bool:
    """Whether its trials share one clock, and do not each start again."""
    assert spikes.trial is not None
    first, last = (np.full(spikes.trial.max() + 1, end) for end in (np.inf, -np.inf))
    np.minimum.at(first, spikes.trial, spikes.time)
    np.maximum.at(last, spikes.trial, spikes.time)
    order = np.argsort(first)
    return len(order) > 1 and bool((first[order][1:] > last[order][:-1]).all())


def _windows(spikes: SpikeTimes, ms: float, reading: Reading) -> tuple[np.ndarray, str]:
    asked, (first, last) = reading.asked, _span(spikes.time * ms)
    if asked.start_ms is None and asked.duration_ms is None:
        reading.choices |= {"start_ms": None, "duration_ms": None}
        if spikes.trials is not None:
            return _checked(spikes.trials * ms, "Trial"), f"its {len(spikes.trials)} trials"
        if spikes.observed:
            return _checked(np.concatenate(spikes.observed) * ms, "Interval"), "the time observed"
    start = reading.settle("start_ms", first)
    stop = start + reading.settle("duration_ms", last - start)
    return np.array([[start, stop]]), f"{start:.10g} to {stop:.10g} ms"


def _on_one_clock(spikes: SpikeTimes, count: int, ms: float, reading: Reading) -> float:
    """The time recorded in trials whose starts are not known."""
    if (duration_ms := reading.settle("duration_ms")) is None:
        first, last = _span(spikes.time * ms)
        raise QuestionError(
            f"The times run on through the {count} trials, so it is not known how long each was "
            "recorded. Give that as `duration_ms`.",
            [option("There were no gaps between them", duration_ms=(last - first) / count)],
        )
    return float(count * duration_ms)


def cell_rates_hz(spikes: SpikeTimes, reading: Reading) -> np.ndarray:
    """NaN for a cell that was not being recorded."""
    if not len(spikes.time):
        raise InputError("No spikes were recorded.")
    if not np.isfinite(spikes.time).all():
        raise InputError("Some of the spikes' times are not numbers.")
    time_ms, cells = spikes.time * (ms := _ms_per_unit(spikes, reading)), len(spikes.ids)
    trials = 1 if spikes.trial is None else int(spikes.trial.max()) + 1
    if trials > 1 and _follow_each_other(spikes):
        inside, over = np.ones(len(time_ms), bool), f"{trials} trials"
        recorded_ms = np.full(cells, _on_one_clock(spikes, trials, ms, reading))
    else:
        windows, over = _windows(spikes, ms, reading)
        over += f" of each of {trials} trials" * (trials > 1)
        if spikes.invalid is not None:
            invalid = _checked(spikes.invalid * ms, "Invalid interval")
            windows = _common(windows, np.r_[-np.inf, invalid.ravel(), np.inf].reshape(-1, 2))
            over += ", outside its invalid times"
        inside, recorded_ms = (
            _inside(time_ms, windows),
            np.full(cells, trials * np.diff(windows).sum()),
        )
        if spikes.observed:
            order = np.argsort(spikes.cell, kind="stable")
            owns = np.split(order, np.cumsum(np.bincount(spikes.cell, minlength=cells))[:-1])
            for cell, (own, observed) in enumerate(zip(owns, spikes.observed, strict=True)):
                both = _common(windows, _checked(observed * ms, "Interval"))
                inside[own], recorded_ms[cell] = _inside(time_ms[own], both), np.diff(both).sum()
            reading.notes.append("Each cell counts only while it was observed.")
    if not (inside.any() and recorded_ms.any()):
        raise InputError(
            f"No spikes fall in {over}. They run from {time_ms.min():g} to {time_ms.max():g} ms."
        )
    counts = np.bincount(spikes.cell[inside], minlength=cells)
    rates_hz = np.divide(
        1000 * counts, recorded_ms, out=np.full(cells, np.nan), where=recorded_ms > 0
    )
    reading.notes.append(
        f"Of {len(time_ms):,} spikes timed in {reading.choices['time_unit']}, {inside.sum():,} "
        f"fall in {over}: {recorded_ms.max() / 1000:.4g} s, at {np.nanmean(rates_hz):.3g} Hz "
        "a cell."
    )
    return np.asarray(rates_hz)


def counts_in_frames(spikes: SpikeTimes, edges_s: np.ndarray, reading: Reading) -> np.ndarray:
    """Shaped (frame, cell), with NaN where a cell was not being recorded."""
    if spikes.time_unit not in MS_PER or spikes.trial is not None:
        raise InputError("Spikes need one clock, with its unit in their heading, as time_ms has.")
    ms, edges_ms = MS_PER[spikes.time_unit], 1000 * edges_s
    check_unpacked(shape := (len(edges_s) - 1, len(spikes.ids)), 4)
    frame = np.searchsorted(edges_ms, spikes.time * ms, "right") - 1
    inside, counts = (frame >= 0) & (frame < shape[0]), np.zeros(shape, np.float32)
    np.add.at(counts, (frame[inside], spikes.cell[inside]), 1)
    middles_ms = (edges_ms[1:] + edges_ms[:-1]) / 2
    if spikes.invalid is not None:
        counts[_inside(middles_ms, _checked(spikes.invalid * ms, "Invalid interval"))] = np.nan
    for cell, observed in enumerate(spikes.observed or ()):
        counts[~_inside(middles_ms, _checked(observed * ms, "Interval")), cell] = np.nan
    reading.notes.append(
        f"Of {len(frame):,} spikes, {inside.sum():,} fall in the frames, from {edges_s[0]:g} to "
        f"{edges_s[-1]:g} s."
    )
    return counts
