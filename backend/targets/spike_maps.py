"""A map from spikes and the positions of their cells."""

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from backend.targets.choices import MS_PER, UM_PER, QuestionError, Reading, option
from backend.targets.formats.contents import Positions, Spikes
from simulation.errors import InputError
from simulation.maps import COLUMN_SIGMA_UM
from simulation.spec import MAPPED, SetupSpec

#: A mean rate outside these is more likely a wrong unit than a recording.
_PLAUSIBLE_HZ = 0.05, 300.0
#: Positions that span less than this, in no stated unit, may be in mm.
_LEAST_SPAN_UM = 50.0


def _span(time: np.ndarray) -> tuple[float, float]:
    """From 0, unless the spikes begin so late that the recording must have too."""
    first, last = float(time.min()), float(time.max())
    return (0.0 if 0 <= first < last / 2 or first == last else first), last


def _settle_time_unit(spikes: Spikes, reading: Reading) -> str:
    start, stop = _span(spikes.time)
    per_cell = len(spikes.time) / len(np.unique(spikes.cell))
    seconds = {unit: max((stop - start) * ms / 1000, 1e-9) for unit, ms in MS_PER.items()}
    stated = spikes.time_unit
    is_likely = stated and _PLAUSIBLE_HZ[0] <= per_cell / seconds[stated] <= _PLAUSIBLE_HZ[1]
    if unit := reading.settle("time_unit", stated if is_likely else None):
        return str(unit)
    problem = (
        f"The file says {stated}, but then its cells fire at {per_cell / seconds[stated]:.2g} Hz"
        if stated
        else "The file does not say what unit its times are in"
    )
    raise QuestionError(
        f"{problem}. Set `time_unit` to s, ms or us.",
        (
            option(f"{unit}: {length:.3g} s, at {per_cell / length:.3g} Hz a cell", time_unit=unit)
            for unit, length in seconds.items()
        ),
    )


def _cell_rates_hz(spikes: Spikes, reading: Reading) -> np.ndarray:
    ms, asked = MS_PER[unit := _settle_time_unit(spikes, reading)], reading.asked
    time_ms, (first, last) = spikes.time * ms, _span(spikes.time * ms)
    if spikes.trials is not None and asked.start_ms is None and asked.duration_ms is None:
        windows = spikes.trials[np.argsort(spikes.trials[:, 0])] * ms
        reading.choices |= {"start_ms": None, "duration_ms": None}
        over = f"its {len(windows)} trials"
    else:
        start = reading.settle("start_ms", first)
        windows = np.array([[start, start + reading.settle("duration_ms", last - start)]])
        over = f"{windows[0, 0]:.10g} to {windows[0, 1]:.10g} ms"
    # A spike on a window's very end counts, whatever the rounding.
    opened = np.searchsorted(windows[:, 0] - 1e-6, time_ms)
    inside = opened > np.searchsorted(np.sort(windows[:, 1]) + 1e-6, time_ms)
    duration_ms = float(np.sum(windows[:, 1] - windows[:, 0]))
    if not (inside.any() and duration_ms > 0):
        raise InputError(f"No spikes fall in {over}. They run from {first:g} to {last:g} ms.")
    reading.notes.append(
        f"Of {len(time_ms):,} spikes timed in {unit}, {inside.sum():,} fall in {over}."
    )
    return np.bincount(spikes.cell[inside], minlength=len(spikes.ids)) * 1000 / duration_ms


def _places(spikes: Spikes, positions: Positions) -> np.ndarray:
    """Each cell's row among the positions, which may have more cells: those that were silent."""
    if positions.ids is None:
        if len(positions.xy) != len(spikes.ids) or not spikes.name:
            raise InputError("The positions need an id column, to be matched with the spikes.")
        return np.arange(len(spikes.ids))
    rows = {name: row for row, name in enumerate(positions.ids.tolist())}
    if len(rows) < len(positions.ids):
        raise InputError("The table of positions lists a cell twice.")
    if unknown := [name for name in spikes.ids.tolist() if name not in rows]:
        raise InputError(
            f"{len(unknown):,} of the cells that fired have no position, such as {unknown[0]}."
        )
    return np.array([rows[name] for name in spikes.ids.tolist()])


def _chosen_cells(positions: Positions, reading: Reading) -> np.ndarray:
    placed = np.isfinite(positions.xy).all(1)
    if positions.populations is None:
        return np.asarray(placed)
    names = np.unique(positions.populations.astype(str)).tolist()
    usual = MAPPED if MAPPED in names else names[0] if len(names) == 1 else None
    if (name := reading.settle("population", usual)) not in names:
        raise QuestionError(
            f"Choose whose spikes make the map, as `population`: {', '.join(names[:20])}.",
            (option(name, population=name) for name in names[:100]),
        )
    reading.notes.append(f"It maps the population {name}.")
    return np.asarray(placed & (positions.populations == name))


def _positions_um(xy: np.ndarray, stated: str | None, reading: Reading) -> np.ndarray:
    span = float(np.ptp(xy, axis=0).max())
    unit = reading.settle("position_unit", stated or ("um" if span >= _LEAST_SPAN_UM else None))
    if unit is None:
        raise QuestionError(
            f"The positions span {span:g}, in no stated unit. Set `position_unit` to mm or um.",
            (option(f"{span:g} {unit}", position_unit=unit) for unit in reversed(UM_PER)),
        )
    xy_um = xy * UM_PER[unit]
    low, high = xy_um.min(0), xy_um.max(0)
    middle = (low + high) / 2
    # Positions around 0 keep their origin. Any others are centred.
    usual = middle if ((low < 0) & (high > 0)).all() else 0 * middle
    x_um, y_um = reading.settle("x_um", float(usual[0])), reading.settle("y_um", float(usual[1]))
    reading.notes.append(
        f"Its {len(xy):,} cells span {span:.4g} {unit}, around x = {x_um:.0f}, y = {y_um:.0f} µm."
    )
    return np.asarray(xy_um + (np.array([x_um, y_um]) - middle))


def _binned(
    xy_um: np.ndarray, rates_hz: np.ndarray, spec: SetupSpec, reading: Reading
) -> np.ndarray:
    grid, bins = spec.grid, spec.grid.bin_of(*xy_um.clip(-1e9, 1e9).T)
    if (outside := np.count_nonzero(bins < 0)) == len(bins):
        raise InputError("None of the cells lies under the map. Check their unit and place.")
    if outside:
        reading.notes.append(f"{outside:,} of the cells lie outside the map.")
    total, count = (
        np.bincount(bins + 1, weights, grid.count**2 + 1)[1:].reshape(grid.shape)
        for weights in (rates_hz, None)
    )
    area_mm2 = np.prod(np.ptp(xy_um, axis=0) + spec.bin_um) / 1e6
    is_whole = len(bins) > 100 and len(bins) / area_mm2 > spec.density_per_mm2 / 2
    units = reading.settle("units", "hz" if is_whole else "hz-per-cell")
    if units == "hz":
        reading.notes.append("They count as all the cells there, so a bin sums their rates.")
        low, high = xy_um.min(0) - spec.bin_um / 2, xy_um.max(0) + spec.bin_um / 2
        centres_um = np.stack(grid.centres_um(), -1)
        return np.where(((centres_um >= low) & (centres_um <= high)).all(-1), total, np.nan)
    if units != "hz-per-cell":
        raise InputError(
            "The `units` of spikes are hz, for all cells, or hz-per-cell, for a sample."
        )
    sites = np.unique(xy_um, axis=0)
    gaps_um = KDTree(sites).query(sites, [2])[0] if len(sites) > 1 else 0
    reach_um = reading.settle("pixel_um", round(max(float(np.median(gaps_um)), COLUMN_SIGMA_UM)))
    reading.notes.append(
        f"They count as a sample: each stands for {reach_um:g} µm of cortex, with "
        f"{spec.cells_per_bin:.3g} cells a bin."
    )
    mean_hz = grid.blur(total, reach_um / 3) / np.maximum(grid.blur(count, reach_um / 3), 1e-12)
    near = np.asarray(distance_transform_edt(count == 0)) * spec.bin_um <= 0.75 * reach_um
    return np.where(near, mean_hz * spec.cells_per_bin, np.nan)


def spike_map(
    spikes: Spikes, positions: Positions | None, spec: SetupSpec, reading: Reading
) -> np.ndarray:
    """Hz per bin on the setup's grid, with NaN where no cell was recorded."""
    reading.choices["positions"] = None
    if not len(spikes.time) or not np.isfinite(spikes.time).all():
        raise InputError("The file holds no spikes, or some of their times are not numbers.")
    own_rates_hz = _cell_rates_hz(spikes, reading)
    if (positions := positions or spikes.positions) is None:
        raise QuestionError(
            f"The file holds {spikes.description}, but not where they are. Add a table of "
            "`positions`, with the columns id, x_um and y_um."
        )
    rates_hz = np.zeros(len(positions.xy))
    rates_hz[_places(spikes, positions)] = own_rates_hz
    if not (chosen := _chosen_cells(positions, reading)).any():
        raise InputError("None of the positions is a number.")
    xy_um = _positions_um(positions.xy[chosen], positions.unit, reading)
    return _binned(xy_um, rates_hz[chosen], spec, reading)
