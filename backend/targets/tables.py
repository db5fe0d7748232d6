"""Finding the map in a table, as scripts and spreadsheets save them."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simulation.errors import InputError

MAX_TABLE_BYTES = 32 * 2**20
_MISSING = {"na", "n/a", "#n/a", "null", "none", "-"}
_INDEX_NAME = re.compile(r"|#|(row|index|id|unnamed|y)([\W_].*)?", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(grand |row |column )?(totals?|sum|mean|average|avg|median|min|max|sd|std):?", re.IGNORECASE
)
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
    """Whether a row is mostly numbers, a label and gaps aside."""
    sample = [cell for cell in row.cells[1:] if cell][:8] or row.cells[:1]
    return 2 * sum(_number(cell) is not None for cell in sample) > len(sample)


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))


def _trim(rows: list[_Row]) -> tuple[list[str], list[_Row]]:
    """The line above the numbers, and the numbers, without titles, footers or empty columns."""
    body = [index for index, row in enumerate(rows) if _is_body(row)]
    if not body:
        raise InputError("No rows of numbers were found. A map is a table with one number per bin.")
    width = len(rows[body[len(body) // 2]].cells)
    for start in body:
        cells = rows[start].cells
        if 2 * len(cells) > width or _number(cells[0]) is not None:  # not "Exported,2026"
            break
    kept = rows[start : body[-1] + 1]
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in kept)
    heading = rows[start - 1].cells[margin:] if start else []
    return heading, [_Row(row.line, row.cells[margin:]) for row in kept]


def _drop_margins(heading: list[str], rows: list[_Row], notes: list[str]) -> list[_Row]:
    """Leave out the summaries and remarks that people add below and beside a table."""
    while len(rows) > 1 and _SUMMARY.fullmatch(rows[-1].cells[0]):
        notes.append(f"The row named {rows.pop().cells[0]} was left out.")
    width = max(len(row.cells) for row in rows)
    while width > 2:
        last = [row.cells[width - 1] for row in rows if len(row.cells) >= width]
        is_summary = len(heading) >= width and _SUMMARY.fullmatch(heading[width - 1])
        if not is_summary and any(_number(cell) is not None for cell in last):
            break
        notes.append(f"Column {width} was left out, as {'a summary' if is_summary else 'text'}.")
        width -= 1
    return [_Row(row.line, row.cells[:width]) for row in rows]


def _find_labels(heading: list[str], rows: list[_Row]) -> tuple[bool, bool]:
    """Whether the first row, and the first column, label the others."""
    top, side = rows[0].cells, [row.cells[0] for row in rows]
    if all(_number(cell) is None for cell in side[1:]):
        names_an_axis = bool(_INDEX_NAME.fullmatch(top[0])) and _is_axis(top[1:])
        return not top[0] or _counts_up(top[1:]) or names_an_axis, True
    if _number(top[0]) is None:  # a corner between two axes, or else a flaw
        return (_is_axis(top[1:]) and _is_axis(side[1:]),) * 2
    if len(heading) == len(top) and _INDEX_NAME.fullmatch(heading[0]) and _is_axis(side):
        return False, True
    if len(heading) == len(top) - 1 and _counts_up(side):
        return False, True
    top_counts, side_counts = _counts_up(top), _counts_up(side)
    squares_it = len(side) != len(top) and len(side) - top_counts == len(top) - side_counts
    if (top_counts or side_counts) and not squares_it:
        raise InputError(
            f"The first {'row' if top_counts else 'column'} counts up, so it may be labels or "
            "data. "
            "Remove it if it is labels; if it is data, write it with decimals (1.0)."
        )
    return top_counts, side_counts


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
    heading, rows = _trim(_split(text))
    rows = _drop_margins(heading, rows, notes)
    top, side = _find_labels(heading, rows)
    notes += [
        f"The first {line} was read as labels."
        for line, dropped in (("row", top), ("column", side))
        if dropped
    ]
    rows = [_Row(row.line, row.cells[side:]) for row in rows[top:]]
    if not rows or not rows[0].cells:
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
