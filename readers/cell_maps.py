"""A map from cells' rates and their positions."""

import re

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from readers.choices import DEFAULT_PEAK_HZ, QuestionError, Reading, listed, option
from readers.contents import CellRates, Cells, Positions, SpikeTimes
from readers.counting import cell_rates_hz
from readers.geometry import settle_length_unit
from readers.rates import AS_ARBITRARY, LOWEST_PEAK_HZ
from readers.units import UM_PER
from simulation.errors import InputError
from simulation.maps import COLUMN_SIGMA_UM
from simulation.spec import MAPPED, SetupSpec

SURFACES = {"xy": [0, 1], "xz": [0, 2], "yz": [1, 2]}
ABSENT = ("silent", "unrecorded")
_MOST_THREADS = 256


def _settle_population(cells: Cells, positions: Positions | None, reading: Reading) -> str | None:
    """Among those that were recorded, if the file says, and else among those that are placed."""
    own = cells.populations
    if own is None and positions:
        own = positions.populations
    if own is None:
        if reading.asked.population:
            raise InputError("No column names the cells' populations, so `population` picks none.")
        return None
    names = np.unique(own.astype(str)).tolist()
    usual = MAPPED if MAPPED in names else names[0] if len(names) == 1 else None
    if (name := reading.settle("population", usual)) not in names:
        raise QuestionError(
            f"Choose whose spikes make the map, as `population`: {listed(names)}.",
            (option(name, population=name) for name in names[:100]),
        )
    if others := listed(other for other in names if other != name):
        reading.notes.append(f"It maps the population {name}, and leaves out {others}.")
    return str(name)


def _rows(ids: list[str], known: list[str] | None, count: int, *, is_ordered: bool) -> np.ndarray:
    """Each cell's row among `count` positions, which may have more cells: the silent ones."""
    if known is None:
        if count != len(ids) or not is_ordered:
            raise InputError("The positions need an id column, to be matched with the cells.")
        return np.arange(count)
    rows = {name: row for row, name in enumerate(known)}
    if len(rows) < count:
        raise InputError("The table of positions lists a cell twice.")
    if not rows.keys() & set(ids):  # "cell_7" may be 7
        numbers = [re.findall(r"\d+", name)[:1] for name in ids]
        if all(numbers) and len({own[0] for own in numbers}) == len(ids):
            ids = [str(int(own[0])) for own in numbers]
        elif is_ordered and count == len(ids):
            return np.arange(count)
    if unknown := [name for name in ids if name not in rows]:
        raise InputError(f"{len(unknown):,} of the cells have no position, such as {unknown[0]}.")
    return np.array([rows[name] for name in ids], int)


def _lost_threads(ids: np.ndarray, fired: np.ndarray) -> np.ndarray:
    """The cells of any thread that is too silent for chance. NEST deals ids out in turn."""
    if np.char.isdigit(ids.astype(str)).all():
        for threads in range(2, min(max(len(ids) // 8, 2), _MOST_THREADS) + 1):
            thread = (ids.astype(float) % threads).astype(int)
            lost = (np.bincount(thread, fired) == 0)[thread]
            if lost.any() and fired.any() and (1 - fired[~lost].mean()) ** lost.sum() < 1e-6:
                return np.asarray(lost)
    return np.zeros(len(ids), bool)


def _rate_of_absent(
    cells: Cells, ids: np.ndarray, is_listed: np.ndarray, reading: Reading
) -> float:
    """Of the cells that have a position, but are not in the file."""
    usual: str | None = "silent" if isinstance(cells, SpikeTimes) else "unrecorded"
    if isinstance(cells, SpikeTimes) and cells.is_dealt and _lost_threads(ids, is_listed).any():
        usual = None
    count = np.count_nonzero(~is_listed)
    if (way := reading.settle("absent", usual)) is None:
        raise QuestionError(
            f"{count:,} of the {len(ids):,} cells are missing, in the pattern of a thread. NEST "
            "writes a file for each thread, so give them all at once. Or set `absent` to silent "
            "or unrecorded.",
            [
                option("They were silent", absent="silent"),
                option("Leave them out", absent="unrecorded"),
            ],
        )
    reading.notes.append(
        f"{count:,} cells have a position but are not in the file. They count as {way}."
    )
    return 0.0 if way == "silent" else np.nan


def _matched(
    cells: Cells,
    rates_hz: np.ndarray,
    positions: Positions,
    population: str | None,
    reading: Reading,
) -> tuple[np.ndarray, np.ndarray]:
    """The places and rates of the population's cells."""
    ids, rows = cells.ids, np.arange(len(positions.places))
    in_population = np.ones(len(rows), bool)
    if positions.populations is not None:
        in_population = positions.populations == population
    if cells.populations is not None and positions.ids is not None:
        ids, rates_hz = (each[cells.populations == population] for each in (ids, rates_hz))
        rows = rows[in_population]
    elif cells.populations is not None and len(rows) == len(ids):
        in_population = cells.populations == population
    known = None if positions.ids is None else positions.ids[rows].tolist()
    places = rows[_rows(ids.tolist(), known, len(rows), is_ordered=cells.is_ordered)]
    placed_hz, is_listed = np.zeros(len(in_population)), np.zeros(len(in_population), bool)
    placed_hz[places], is_listed[places] = rates_hz, True
    if (
        cells.populations is not None
        and positions.populations is None
        and positions.ids is not None
    ):
        in_population = is_listed | ~np.isin(positions.ids, cells.ids)
    if positions.ids is not None and not is_listed[in_population].all():
        own = positions.ids[in_population], is_listed[in_population]
        placed_hz[~is_listed] = _rate_of_absent(cells, *own, reading)
    sound = in_population & np.isfinite(positions.places).all(1) & ~np.isnan(placed_hz)
    if lost := np.count_nonzero(in_population & is_listed & ~sound):
        reading.notes.append(f"{lost:,} cells have no position or no rate, and were left out.")
    if not sound.any():
        raise InputError("No cell has both a position and a rate.")
    return positions.places[sound], placed_hz[sound]


def _on_surface(places: np.ndarray, reading: Reading) -> np.ndarray:
    """Cortex is a sheet, so an axis along which the cells hardly spread is depth."""
    if places.shape[1] == 2:
        return places
    spans = np.ptp(places, axis=0)
    flat = [n for n, axes in SURFACES.items() if spans[3 - sum(axes)] <= spans[axes].min() / 2]
    if (name := reading.settle("surface", flat[0] if flat else None)) is None:
        raise QuestionError(
            "The positions span {:.3g}, {:.3g} and {:.3g} along x, y and z. Say which two lie in "
            "the cortex's surface, as `surface`.".format(*spans),
            (option(f"{name[0]} and {name[1]}", surface=name) for name in SURFACES),
        )
    reading.notes.append(f"The cells' {name[0]} and {name[1]} are taken to lie in the surface.")
    return places[:, SURFACES[name]]


def _positions_um(xy: np.ndarray, stated: str | None, reading: Reading) -> np.ndarray:
    unit = settle_length_unit(span := float(np.ptp(xy, axis=0).max()), stated, reading)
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


def cell_map(
    cells: SpikeTimes | CellRates, positions: Positions | None, spec: SetupSpec, reading: Reading
) -> np.ndarray:
    """Hz per bin on the setup's grid, with NaN where no cell was recorded."""
    reading.choices["positions"] = None
    rates_hz = cell_rates_hz(cells, reading) if isinstance(cells, SpikeTimes) else cells.rates_hz
    if (rates_hz < 0).any() or np.isinf(rates_hz).any():
        raise InputError(
            "Some of the cells' values are negative or infinite, so they are not rates."
        )
    is_said = reading.asked.units or reading.asked.peak_rate_hz
    if (
        isinstance(cells, CellRates)
        and not is_said
        and 0 < np.nan_to_num(rates_hz).max() <= LOWEST_PEAK_HZ
    ):
        raise QuestionError(
            f"No cell's value exceeds {LOWEST_PEAK_HZ:g}, so they may not be in Hz. Give a peak "
            "rate to rescale them, or set `units` to hz-per-cell.",
            [
                option(AS_ARBITRARY["label"], peak_rate_hz=DEFAULT_PEAK_HZ),
                option("They are in Hz", units="hz-per-cell"),
            ],
        )
    population = _settle_population(cells, positions := positions or cells.positions, reading)
    if positions is None:
        raise QuestionError(
            f"The file holds {cells.description}, but not where they are. Add a table of "
            "`positions`, with the columns id, x_um and y_um."
        )
    reading.notes += [f"In the positions: {note}" for note in positions.notes]
    places, rates_hz = _matched(cells, rates_hz, positions, population, reading)
    xy_um = _positions_um(_on_surface(places, reading), positions.unit, reading)
    return _binned(xy_um, rates_hz, spec, reading)
