"""Excel's and LibreOffice's files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum

from readers.tables.sheets import MAX_CELLS, Spreadsheet, sheet_of
from simulation.errors import InputError


def _word(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _sheet(stored: Any) -> Spreadsheet:
    (top, left), (bottom, right) = stored.start, stored.end
    if (bottom + 1) * (right + 1) > MAX_CELLS:
        raise InputError(f"The sheet {stored.name} has over {MAX_CELLS:,} cells.")
    rows = [[_word(cell) for cell in row] for row in stored.to_python(skip_empty_area=False)]
    # Failed formulas come as empty cells, but they count as used. So an empty edge is of those.
    for row in {top, bottom}:
        if not any(rows[row]):
            rows[row][left:] = ["#N/A"] * (right + 1 - left)
    for column in {left, right}:
        if not any(row[column] for row in rows):
            for row in rows[top:]:
                row[column] = "#N/A"
    return sheet_of(rows, None)


def read_workbook(path: Path) -> dict[str, tuple[str, Callable[[], Spreadsheet]]]:
    """For each sheet that is not empty, a description and its cells."""
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    return {
        sheet.name: (f"a sheet of {sheet.height} x {sheet.width} cells", partial(_sheet, sheet))
        for sheet in sheets
        if sheet.start
    }
