"""From columns in their roles to spikes, rates or positions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from readers import units
from readers.choices import left_out
from readers.contents import CellRates, Labels, Positions, SpikeTimes, StoredArray, Variable
from readers.tables.columns import Column
from readers.tables.roles import Roles
from simulation.errors import InputError

Named = dict[str, Column]


def by_role(columns: Sequence[Column], roles: Roles) -> Named:
    pairs = zip(roles, columns, strict=True)
    return {role: column for role, column in pairs if role not in ("", "ignored")}


def unused(columns: Sequence[Column], roles: Roles) -> tuple[str, ...]:
    idle = (c for c, role in zip(columns, roles, strict=True) if role in ("", "ignored"))
    return left_out("Columns", (column.name for column in idle if column.codes.any()))


def _places(named: Named) -> tuple[np.ndarray, str | None]:
    """In x's unit, if y has another."""
    x, y = (named[axis].finite(axis) for axis in "xy")
    x_unit, y_unit = (units.length_unit(named[axis].heading) for axis in "xy")
    if x_unit and y_unit:
        y = y * (units.UM_PER[y_unit] / units.UM_PER[x_unit])
    return np.stack([x, y], 1), x_unit or y_unit


def positions_of(named: Named) -> Positions:
    places, unit = _places(named)
    ids, populations = (named[r].text if r in named else None for r in ("cell", "population"))
    return Positions(places, ids, unit, populations)


def _cells(named: Named) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, Positions | None]:
    """Each row's cell, and each cell's id, population and position."""
    if "cell" in named:
        ids, cell = named["cell"].groups
        if "" in ids:
            raise InputError(f"Column {named['cell'].name} leaves a row without its cell.")
    else:
        cell = np.unique(_places(named)[0], axis=0, return_inverse=True)[1]
        ids = np.arange(cell.max() + 1).astype(str)
    populations = positions = None
    if "population" in named:
        names, population = named["population"].groups
        pairs, cell = np.unique(cell * len(names) + population, return_inverse=True)
        ids, populations = ids[pairs // len(names)], names[pairs % len(names)]
    if {"x", "y"} <= named.keys():
        (places, unit), own = _places(named), np.empty((len(ids), 2))
        own[cell] = places
        if (own[cell] != places).any():
            moved = ids[cell[(own[cell] != places).any(1).argmax()]]
            raise InputError(f"Cell {moved} has more than one position.")
        positions = Positions(own, ids, unit, populations)
    return cell, ids, populations, positions


def _spikes(named: Named) -> SpikeTimes:
    if "step" in units.words(heading := named["time"].heading):
        raise InputError("These times are in steps. Record without NEST's time_in_steps.")
    cell, ids, populations, positions = _cells(named)
    return SpikeTimes(
        ids=ids,
        populations=populations,
        positions=positions,
        cell=cell,
        time=named["time"].finite("a time"),
        time_unit=units.time_unit(heading),
        trial=named["trial"].groups[1] if "trial" in named else None,
    )


def _means(column: Column, group: np.ndarray, count: int) -> np.ndarray:
    """NaN where a group has no number."""
    known = ~np.isnan(column.numbers)
    sums, rows = (np.bincount(group[known], w, count) for w in (column.numbers[known], None))
    return np.asarray(np.divide(sums, rows, out=np.full(count, np.nan), where=rows > 0))


def _as_grid(named: Named) -> StoredArray | None:
    """A map with a row for each bin."""
    places, unit = _places(named)
    (x, column), (y, row) = (np.unique(axis, return_inverse=True) for axis in places.T)
    if min(len(x), len(y)) < 4 or len(x) * len(y) > 2 * len(places):
        return None
    values = _means(named["rate"], row * len(x) + column, len(x) * len(y)).reshape(len(y), len(x))
    labels = {
        axis: Labels(own, name in units.words(named[name].heading) or bool(unit), unit)
        for axis, (name, own) in enumerate((("y", y), ("x", x)))
    }
    in_hz = "Hz" if units.is_hz(named["rate"].heading) else ""
    return StoredArray(
        "", values.shape, values.dtype, lambda: values, labels=labels, unit=in_hz, has_gaps=True
    )


def _rates(named: Named) -> StoredArray | CellRates:
    cell, ids, populations, positions = _cells(named)
    notes = ("Rows of the same cell or place were averaged.",) * (len(ids) < len(cell))
    if not {"cell", "population"} & named.keys() and (grid := _as_grid(named)):
        return replace(grid, notes=notes)
    rates_hz = _means(named["rate"], cell, len(ids))
    return CellRates(
        ids=ids, populations=populations, positions=positions, rates_hz=rates_hz, notes=notes
    )


def variable_of(columns: Sequence[Column], roles: Roles) -> Variable:
    named = by_role(columns, roles)
    found: Variable = _spikes(named) if {"cell", "time"} <= named.keys() else _rates(named)
    return replace(found, notes=(*found.notes, *unused(columns, roles)))
