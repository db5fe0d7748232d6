"""Finding the map in a table, as scripts and spreadsheets save them."""

import re

import numpy as np

from backend.targets.choices import QuestionError, Reading, option
from backend.targets.formats.contents import Array
from backend.targets.formats.text import SUMMARY, Row, check_commas, number, numbers_of
from simulation.errors import InputError

#: Whether the first row, and the first column, are labels.
LABELS = {
    "none": (False, False),
    "row": (True, False),
    "column": (False, True),
    "both": (True, True),
}
_INDEX_NAME = re.compile(r"|#|(row|index|id|unnamed|y)([\W_].*)?", re.IGNORECASE)


def _is_body(row: Row) -> bool:
    """Whether a row is mostly numbers, a label and gaps aside."""
    sample = [cell for cell in row.cells[1:] if cell][:8] or row.cells[:1]
    return 2 * sum(number(cell) is not None for cell in sample) > len(sample)


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))


def _trim(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The line above the numbers, and the numbers, without titles, footers or empty columns."""
    body = [index for index, row in enumerate(rows) if _is_body(row)]
    if not body:
        raise InputError("No rows of numbers were found. A map is a table with one number per bin.")
    width = len(rows[body[len(body) // 2]].cells)
    for start in body:
        cells = rows[start].cells
        if 2 * len(cells) > width or number(cells[0]) is not None:  # not "Exported,2026"
            break
    kept = rows[start : body[-1] + 1]
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in kept)
    heading = rows[start - 1].cells[margin:] if start else []
    return heading, [Row(row.line, row.cells[margin:]) for row in kept]


def _drop_margins(heading: list[str], rows: list[Row], notes: list[str]) -> list[Row]:
    """Leave out the summaries and remarks that people add below and beside a table."""
    while len(rows) > 1 and SUMMARY.fullmatch(rows[-1].cells[0]):
        notes.append(f"The row named {rows.pop().cells[0]} was left out.")
    width = max(len(row.cells) for row in rows)
    while width > 2:
        last = [row.cells[width - 1] for row in rows if len(row.cells) >= width]
        is_summary = len(heading) >= width and SUMMARY.fullmatch(heading[width - 1])
        if not is_summary and any(number(cell) is not None for cell in last):
            break
        notes.append(f"Column {width} was left out, as {'a summary' if is_summary else 'text'}.")
        width -= 1
    return [Row(row.line, row.cells[:width]) for row in rows]


def _find_labels(heading: list[str], rows: list[Row]) -> tuple[bool, bool]:
    """Whether the first row, and the first column, label the others."""
    top, side = rows[0].cells, [row.cells[0] for row in rows]
    if all(number(cell) is None for cell in side[1:]):
        names_an_axis = bool(_INDEX_NAME.fullmatch(top[0])) and _is_axis(top[1:])
        return not top[0] or _counts_up(top[1:]) or names_an_axis, True
    if number(top[0]) is None:  # a corner between two axes, or else a flaw
        return (_is_axis(top[1:]) and _is_axis(side[1:]),) * 2
    if len(heading) == len(top) and _INDEX_NAME.fullmatch(heading[0]) and _is_axis(side):
        return False, True
    if len(heading) == len(top) - 1 and _counts_up(side):
        return False, True
    below, beside = rows[1:2] or rows, [row.cells[1:2] or [""] for row in rows]
    found = (
        _may_label(top, below[0].cells),
        _may_label(side, [cells[0] for cells in beside]),
    )
    squares_it = len(side) != len(top) and len(side) - found[0] == len(top) - found[1]
    if any(found) and not squares_it:
        raise QuestionError(
            f"The first {'row' if found[0] else 'column'} runs in order, so it may be labels or "
            "data. Say which, as `labels`.",
            [
                option("All of it is data", labels="none"),
                option("The first row is labels", labels="row"),
                option("The first column is labels", labels="column"),
                option("Both are labels", labels="both"),
            ],
        )
    return found


def _steps(cells: list[str]) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.diff([np.nan if (value := number(cell)) is None else value for cell in cells])


def _is_even(cells: list[str]) -> bool:
    """Whether they go in equal steps. The first may be a corner between two axes."""
    steps = _steps(cells[1:])
    return len(steps) > 1 and 0 < abs(steps[0]) < np.inf and np.allclose(steps, steps[0], 0.02, 0)


def _may_label(outer: list[str], inner: list[str]) -> bool:
    """A gradient is even in every line, and labels only in the outer one."""
    return _counts_up(outer) or (_is_even(outer) and not _is_even(inner))


def _is_axis(cells: list[str]) -> bool:
    steps = _steps(cells)
    return bool((steps > 0).all() or (steps < 0).all())


def find_map(rows: list[Row], reading: Reading) -> Array:
    notes: list[str] = []
    heading, rows = _trim(rows)
    rows = _drop_margins(heading, rows, notes)
    if reading.settle("labels") is None:
        found = _find_labels(heading, rows)
        reading.settle("labels", next(name for name in LABELS if LABELS[name] == found))
    top, side = LABELS[reading.choices["labels"]]
    notes += [
        f"The first {line} was read as labels."
        for line, dropped in (("row", top), ("column", side))
        if dropped
    ]
    rows = [Row(row.line, row.cells[side:]) for row in rows[top:]]
    if not rows or not rows[0].cells:
        raise InputError("The table holds labels but no values.")
    check_commas(rows)
    parsed = []
    for line, cells in rows:
        if len(cells) != len(rows[0].cells):
            raise InputError(
                f"Line {line} has {len(cells)} values, but line {rows[0].line} has "
                f"{len(rows[0].cells)}."
            )
        parsed.append(np.array(numbers_of(line, cells)))
    values = np.array(parsed)
    return Array("", values.shape, values.dtype, lambda: values, notes=tuple(notes))
