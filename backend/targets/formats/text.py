"""The cells of a text table, as scripts and spreadsheets save them."""

import csv
import re
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from simulation.errors import InputError

MAX_TABLE_BYTES = 32 * 2**20
SUMMARY = re.compile(
    r"(grand |row |column )?(totals?|sum|mean|average|avg|median|min|max|sd|std):?", re.IGNORECASE
)
_MISSING = {"na", "n/a", "#n/a", "null", "none", "-"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Row(NamedTuple):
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


def _split(text: str) -> list[Row]:
    lines = text.splitlines() or [""]
    separator = _separator(lines)
    try:
        reader = csv.reader(
            (line.strip(" ") for line in lines), delimiter=separator, skipinitialspace=True
        )
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"This is not a table of numbers: {error}.") from error
    for row in rows:
        while row.cells and not row.cells[-1]:
            row.cells.pop()
    return [row for row in rows if row.cells and not row.cells[0].startswith("# ")]


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan if cell.lower() in _MISSING else None


def check_commas(rows: list[Row]) -> None:
    """Refuse 1,234 unless other cells show that commas are decimal."""
    commas = [(row.line, cell) for row in rows for cell in row.cells if "," in cell]
    if commas and all(_GROUPED.fullmatch(cell) for _, cell in commas):
        line, cell = commas[0]
        raise InputError(
            f"Line {line}: the comma in {cell} may mark decimals or thousands. Save the table with "
            "decimal points and no grouping."
        )


def read_rows(path: Path) -> list[Row]:
    """Without empty rows, comments, or a row's empty last cells."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(
            f"A table may be {MAX_TABLE_BYTES >> 20} MB at most. Save a larger map as .npy, and "
            "more spikes as NWB."
        )
    try:
        return _split(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError("This is not UTF-8 text. Save the table as CSV UTF-8.") from error


def numbers_of(line: int, cells: list[str]) -> list[float]:
    numbers = [number(cell) for cell in cells]
    if None in numbers:
        column = numbers.index(None)
        found = (
            f"{cells[column][:40]!r} is not a number"
            if cells[column]
            else "the cell is empty. Write NaN where nothing was measured"
        )
        raise InputError(f"Line {line}, value {column + 1}: {found}.")
    return cast(list[float], numbers)
