"""The edges of a table, for a preview, and the account of what lies outside its data."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from readers.choices import Reading, left_out
from readers.tables.sheets import Block, Spreadsheet, letters

_FIRST, _LAST = 14, 4


def _edges(count: int) -> list[int]:
    return sorted({*range(min(count, _FIRST)), *range(max(count - _LAST, 0), count)})


def show(
    sheet: Spreadsheet,
    reading: Reading,
    data: Block | None = None,
    roles: Sequence[str] | None = None,
) -> None:
    """Call it again as more is settled, so that a question finds the table as far as it got."""
    rows, columns = map(_edges, sheet.kinds.shape)
    taken = data or Block(np.arange(0), np.arange(0))
    lines: list[dict[str, Any]] = [
        {
            "line": row + 1,
            "cells": [text[:30] for text in sheet.text(row, columns)],
            "is_data": bool(row in taken.rows),
        }
        for row in rows
    ]
    heads = [
        {
            "index": column,
            "name": letters(column),
            "is_data": bool(column in taken.columns) and (not roles or roles[column] != "ignored"),
            "role": roles[column] if roles else None,
        }
        for column in columns
    ]
    reading.table = {"rows": lines, "columns": heads}


def other_lines(sheet: Spreadsheet, used: Iterable[Sequence[int] | np.ndarray]) -> tuple[str, ...]:
    """A note on the lines that hold something, and are not among those used."""
    unused = np.count_nonzero(sheet.kinds, 1) > 0
    for rows in used:
        unused[rows] = False
    rows = np.flatnonzero(unused)
    named = [f"{row + 1} ({sheet.line(row)})" for row in rows[:5]]
    return left_out("Lines", [*named, *([f"{len(rows) - 5:,} more"] * (len(rows) > 5))])
