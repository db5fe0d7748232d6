"""Tables with a row per spike or per cell: CSV, and NEST's .dat and .gdf."""

import re
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np

from backend.targets.formats.contents import Positions, Spikes
from backend.targets.formats.text import SUMMARY, Row, check_commas, number, numbers_of, read_rows
from simulation.errors import InputError

#: The words of a heading that give a column each role.
_ROLES = {
    "time": {"t", "time", "times", "timestamp", "timestamps"},
    "x": {"x"},
    "y": {"y"},
    "population": {"population"},
    "id": {"id", "ids", "gid", "sender", "senders", "cell", "unit", "neuron", "cluster", "node"},
}
_UNITS = {
    **dict.fromkeys(("s", "sec", "seconds"), "s"),
    **dict.fromkeys(("ms", "msec", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "microseconds"), "us"),
    **dict.fromkeys(("um", "micron", "microns"), "um"),
    "mm": "mm",
}
_MOST_TITLE_ROWS = 50


def _words(heading: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold().replace("μ", "u")
    return set(re.findall(r"[a-z]+", spaced))


def _roles(headings: list[str]) -> dict[str, int]:
    """Of two columns in one role, as `cell_type` and `cell_id`, the more explicit stands."""
    found: dict[str, int] = {}
    for column, words in sorted(enumerate(map(_words, headings)), key=lambda c: "id" not in c[1]):
        if len(words) <= 4 and (role := next((r for r in _ROLES if words & _ROLES[r]), None)):
            found.setdefault(role, column)
    return found


@dataclass(frozen=True)
class _Table:
    headings: list[str]
    columns: dict[str, int]
    body: list[Row]

    def cells(self, role: str) -> list[Row]:
        column = self.columns[role]
        return [Row(line, cells[column : column + 1] or [""]) for line, cells in self.body]

    def numbers(self, role: str) -> np.ndarray:
        check_commas(rows := self.cells(role))
        values = np.array([number(row.cells[0]) for row in rows], float)
        if not (finite := np.isfinite(values)).all():
            line, (cell,) = rows[finite.argmin()]
            raise InputError(f"Line {line}: the {role}, {cell[:40]!r}, is not a number.")
        return values

    def text(self, role: str) -> np.ndarray:
        """Whole numbers are spelt one way, so that 7 and 7.0 are the same cell."""
        cells = [row.cells[0][:100] for row in self.cells(role)]
        spelt = {
            c: str(int(n)) if (n := number(c)) is not None and n % 1 == 0 else c for c in {*cells}
        }
        return np.array([spelt[cell] for cell in cells], object)

    def unit(self, role: str, allowed: set[str]) -> str | None:
        words = _words(self.headings[self.columns[role]]) if self.headings else set()
        if "step" in words:
            raise InputError("These times are in steps. Record without NEST's time_in_steps.")
        return next(iter({_UNITS.get(word) for word in words} & allowed), None)


def _is_words(row: Row) -> bool:
    return all(number(cell) is None for cell in row.cells)


def _with_headings(rows: list[Row], needed: set[str]) -> _Table | None:
    for place, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if needed <= (columns := _roles(row.cells)).keys():
            # NEST's files, joined end to end, repeat their headings.
            body = [each for each in rows[place + 1 :] if each.cells != row.cells]
            while body and (_is_words(body[-1]) or SUMMARY.fullmatch(body[-1].cells[0])):
                body.pop()
            units = body.pop(0).cells if body and _is_words(body[0]) else []
            headings = [" ".join(pair) for pair in zip_longest(row.cells, units, fillvalue="")]
            return _Table(headings, columns, body) if body else None
    return None


def _without_headings(rows: list[Row], layouts: dict[int, tuple[str, ...]]) -> _Table | None:
    """`layouts` has the roles of the columns, for each number of them."""
    if not rows or (width := len(rows[len(rows) // 2].cells)) not in layouts:
        return None
    numeric = [i for i, row in enumerate(rows) if None not in map(number, row.cells)]
    if not numeric:
        return None
    body = rows[numeric[0] : numeric[-1] + 1]
    for line, cells in body:
        numbers_of(line, cells)
    return _Table([], {role: column for column, role in enumerate(layouts[width])}, body)


def _positions(table: _Table) -> Positions:
    return Positions(
        np.stack([table.numbers("x"), table.numbers("y")], 1),
        table.text("id") if "id" in table.columns else None,
        table.unit("x", {"um", "mm"}),
        table.text("population") if "population" in table.columns else None,
    )


def find_spikes(rows: list[Row], time_unit: str | None = None) -> Spikes | None:
    """`time_unit` is the format's own, if it has one."""
    table = _with_headings(rows, {"id", "time"}) or _without_headings(rows, {2: ("id", "time")})
    if table is None:
        return None
    if not table.headings and (table.numbers("id") % 1).any():
        raise InputError(
            "Of two columns, the first must be a spike's cell and the second its time. Otherwise "
            "give them the headings cell and time_ms."
        )
    ids, first, cell = np.unique(table.text("id").astype(str), True, True)
    positions = None
    if {"x", "y"} <= table.columns.keys():
        positions = _positions(
            _Table(table.headings, table.columns, [table.body[i] for i in first])
        )
    unit = table.unit("time", {"s", "ms", "us"}) or time_unit
    return Spikes("", ids, cell, table.numbers("time"), unit, positions)


def read_nest(path: Path) -> list[Spikes]:
    if (spikes := find_spikes(read_rows(path), "ms")) is None:
        raise InputError("This is not a list of spikes, with a sender and a time on each line.")
    return [spikes]


def read_positions(path: Path) -> Positions:
    """Without headings, it is laid out as NEST's DumpLayerNodes writes it, or has no ids."""
    rows, layouts = read_rows(path), {2: ("x", "y"), 3: ("id", "x", "y"), 4: ("id", "x", "y")}
    table = _with_headings(rows, {"x", "y"}) or _without_headings(rows, layouts)
    if table is None:
        raise InputError("A table of positions has the columns id, x_um and y_um.")
    return _positions(table)
