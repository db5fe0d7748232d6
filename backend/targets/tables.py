"""Finding the map in a table, as scripts and spreadsheets save them."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simulation.errors import InputError

MAX_TABLE_BYTES = 32 * 2**20
_MISSING = {"na", "n/a", "#n/a", "null", "none", "-"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def _separator(lines: list[str]) -> str:
    # Titles and footers hold anything, so a typical line of the body decides.
    longest = max(len(line) for line in lines)
    body = [
        line.strip() for line in lines if 8 * len(line) >= longest and any(map(str.isdigit, line))
    ] or lines
    line = body[len(body) // 2]
    for separator in "\t;|":
        if separator in line:
            return separator
    return "," if "," in line and not re.search(r"\d,\d+ +[-+]?\d+,\d", line) else " "


def _split(text: str) -> list[_Row]:
    lines = text.splitlines() or [""]
    separator = _separator(lines)
    try:
        reader = csv.reader(
            (line.strip(" ") for line in lines), delimiter=separator, skipinitialspace=True
        )
        rows = [_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"This is not a table of numbers: {error}.") from error
    for row in rows:
        while row.cells and not row.cells[-1]:
            row.cells.pop()
    return [row for row in rows if row.cells and not row.cells[0].startswith("# ")]


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan if cell.lower() in _MISSING else None


def _is_body(row: _Row) -> bool:
    """Whether a row is mostly numbers, a label aside."""
    sample = row.cells[1:9]
    return 2 * sum(_number(cell) is not None for cell in sample) > len(sample)


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))


def _trim(rows: list[_Row]) -> list[_Row]:
    """Drop titles, headings, footers and empty leading columns."""
    body = [index for index, row in enumerate(rows) if _is_body(row)]
    if not body:
        raise InputError("No rows of numbers were found. A map is a table with one number per bin.")
    width = len(rows[body[len(body) // 2]].cells)
    while len(rows[body[0]].cells) <= min(2, width - 2):  # such as "Exported,2026"
        body.pop(0)
    rows = rows[body[0] : body[-1] + 1]
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    return [_Row(row.line, row.cells[margin:]) for row in rows]


def _strip_labels(rows: list[_Row], notes: list[str]) -> list[_Row]:
    top, side = rows[0].cells, [row.cells[0] for row in rows]
    named_rows = all(_number(cell) is None for cell in side[1:])
    if _number(top[0]) is None and not named_rows:
        # Only the corner is not a number, so the first row and column are the axes.
        top_is_label = side_is_label = True
        if not all(_is_axis(cells[1:]) for cells in (top, side)):
            return rows
    elif named_rows:
        top_is_label, side_is_label = not top[0] or _counts_up(top[1:]), True
    else:
        top_is_label, side_is_label = _counts_up(top), _counts_up(side)
        if (top_is_label or side_is_label) and (
            len(side) - top_is_label != len(top) - side_is_label or len(side) == len(top)
        ):
            raise InputError(
                f"The first {'row' if top_is_label else 'column'} counts up, so it may be labels "
                "or data. "
                "Remove it if it is labels; if it is data, write it with decimals (1.0)."
            )
    if top_is_label:
        notes.append("The first row was read as labels.")
    if side_is_label:
        notes.append("The first column was read as labels.")
    return [_Row(row.line, row.cells[side_is_label:]) for row in rows[top_is_label:]]


def _is_axis(cells: list[str]) -> bool:
    steps = np.diff([np.nan if (value := _number(cell)) is None else value for cell in cells])
    return bool((steps > 0).all() or (steps < 0).all())


def _check_commas(rows: list[_Row]) -> None:
    """Refuse 1,234 unless other cells show that commas are decimal."""
    commas = [(row.line, cell) for row in rows for cell in row.cells if "," in cell]
    if commas and all(_GROUPED.fullmatch(cell) for _, cell in commas):
        line, cell = commas[0]
        raise InputError(
            f"Line {line}: the comma in {cell} may mark decimals or thousands. Save the table with "
            "decimal points and no grouping."
        )


def read_table(path: Path) -> tuple[np.ndarray, list[str]]:
    """The values, and notes on what was left out."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(
            f"A table may be {MAX_TABLE_BYTES >> 20} MB at most. Save a larger map as .npy."
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("This is not UTF-8 text. Save the table as CSV UTF-8.") from error
    notes: list[str] = []
    rows = _strip_labels(_trim(_split(text)), notes)
    if not rows:
        raise InputError("The table holds labels but no values.")
    _check_commas(rows)
    values = []
    for line, cells in rows:
        if len(cells) != len(rows[0].cells):
            raise InputError(
                f"Line {line} has {len(cells)} values, but line {rows[0].line} has "
                f"{len(rows[0].cells)}."
            )
        numbers = [_number(cell) for cell in cells]
        if None in numbers:
            column = numbers.index(None)
            found = (
                f"{cells[column][:40]!r} is not a number" if cells[column] else "the cell is empty"
            )
            raise InputError(f"Line {line}, value {column + 1}: {found}.")
        values.append(np.array(numbers))
    return np.array(values), notes
