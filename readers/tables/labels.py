"""The labels of a map's rows and columns, and the places that they give."""

import re
from collections.abc import Sequence

import numpy as np

from readers import units
from readers.choices import QuestionError, Reading, option
from readers.contents import Labels
from readers.tables.numbers import CellKind
from readers.tables.sheets import Block, Spreadsheet

#: Whether the first row, and the first column, are labels.
LABELS = {
    "none": (False, False),
    "row": (True, False),
    "column": (False, True),
    "both": (True, True),
}
_INDEX_WORDS = {"row", "rows", "index", "id", "unnamed", "y", "x", "frame", "time", "labels"}
_MOST_LABEL_LINES = 3
_NUMBERED = re.compile(r"(.*?)([-+\N{MINUS SIGN}]?\d+(?:[.,]\d+)?)(\D*)")


def _steps(line: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(np.diff(line[~np.isnan(line)]))


def _is_even(line: np.ndarray) -> bool:
    """Whether they go in equal steps. The first may be a corner between two axes."""
    steps = _steps(line[1:] if len(line) > 4 else line)
    return len(steps) > 2 and 0 < abs(steps[0]) < np.inf and np.allclose(steps, steps[0], 0.04, 0)


def _counts_up(line: np.ndarray) -> bool:
    known = line[~np.isnan(line)]
    return len(known) > 2 and known[0] in (0, 1) and bool((_steps(known) == 1).all())


def _is_ordered(line: np.ndarray) -> bool:
    steps = _steps(line)
    return len(steps) > 1 and bool((steps > 0).all() or (steps < 0).all())


def may_label(values: np.ndarray) -> bool:
    """A gradient is even in every line, and labels only in the outer ones."""
    return _counts_up(values[0]) or (_is_even(values[0]) and not all(map(_is_even, values[1:4])))


def _stem(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.casefold())


def heading_row(sheet: Spreadsheet, block: Block) -> int | None:
    """The nearest line above it, if that has a label for most of its columns."""
    above = np.flatnonzero(sheet.kinds[: block.rows[0]].any(1))
    if len(above) and 2 * np.count_nonzero(sheet.kinds[above[-1], block.columns]) > block.shape[1]:
        return int(above[-1])
    return None


def side_column(sheet: Spreadsheet, block: Block) -> int | None:
    column = int(block.columns[0]) - 1
    has_labels = (
        column >= 0 and 2 * np.count_nonzero(sheet.kinds[block.rows, column]) > block.shape[0]
    )
    return column if has_labels else None


def labels_outside(sheet: Spreadsheet, block: Block, axis: int) -> int | None:
    """The line that labels a range's rows or columns. A line of more data does not."""
    if (nearest := (side_column, heading_row)[axis](sheet, block)) is None:
        return None
    numbers, lines = (sheet.numbers.T, sheet.numbers)[axis][:, block[axis]], block[1 - axis]
    found = []
    for line in range(nearest, -1, -1)[:_MOST_LABEL_LINES]:
        own = numbers[[line, *lines[:3]]]
        is_text = np.isnan(own[0]).all()
        if not is_text and not (_is_ordered(own[0]) and not all(map(_is_ordered, own[1:]))):
            break
        if not is_text and np.abs(_steps(own[0])).min() != 1:
            return line
        found.append(line)
    return found[0] if found else None


def _stated(
    sheet: Spreadsheet, block: Block, values: np.ndarray
) -> tuple[bool | None, bool | None]:
    """What the cells around the first row and column show them to be, if anything."""
    (top, left), heading, side = (
        (own[0] for own in block),
        heading_row(sheet, block),
        side_column(sheet, block),
    )
    if (
        sheet.kinds[top, left] in (CellKind.EMPTY, CellKind.TEXT)
        and not np.isnan(values[1:, 0]).all()
    ):
        is_text = sheet.kinds[top, left] == CellKind.TEXT
        are_axes = _is_ordered(values[0]) and _is_ordered(values[:, 0])
        is_framed = not np.isnan(values[0, 1]) and not np.isnan(values[1, 0])
        if are_axes and (is_text or (is_framed and (may_label(values) or may_label(values.T)))):
            return True, True
    if side is not None:
        corner, below = sheet.text(block.rows[:2], side)[[0, -1]]
        if _is_ordered(values[0]) and (
            not corner or (_is_even(values[0]) and _stem(corner) != _stem(below))
        ):
            return True, False
        return False if heading is not None else None, False
    if heading is None:
        return None, None
    first, second = sheet.text(heading, block.columns[:2])[[0, -1]]
    is_index = not first or (_stem(first) != _stem(second) and {*units.words(first)} & _INDEX_WORDS)
    is_short = sheet.lengths[heading] == sheet.lengths[top] - 1
    return False, True if _is_ordered(values[:, 0]) and (is_index or is_short) else None


def settle_labels(sheet: Spreadsheet, block: Block, reading: Reading) -> tuple[bool, bool]:
    """Whether the block's first row, and its first column, label the others."""
    if given := reading.settle("labels"):
        top, side = LABELS[given]
        return top and heading_row(sheet, block) is None, side and side_column(sheet, block) is None
    values = block.of(sheet.numbers)
    stated = _stated(sheet, block, values) if min(block.shape) > 1 else (False, False)
    suspect = [
        said is None and may_label(own)
        for said, own in zip(stated, (values, values.T), strict=True)
    ]
    top, side = (bool(said or doubt) for said, doubt in zip(stated, suspect, strict=True))
    height, width = block.shape
    if any(suspect) and not (height != width and height - top == width - side):
        raise QuestionError(
            f"The first {'row' if suspect[0] else 'column'} runs in order, so it may be labels or "
            "data. Say which, as `labels`.",
            [
                option("All of it is data", labels="none"),
                option("The first row is labels", labels="row"),
                option("The first column is labels", labels="column"),
                option("Both are labels", labels="both"),
            ],
        )
    reading.choices["labels"] = next(name for name in LABELS if LABELS[name] == (top, side))
    return top, side


def places_of(texts: Sequence[str], numbers: np.ndarray, corner: str) -> Labels | None:
    """From numbers, or from names that differ only in a number, as "x = 50 µm" or "row 3" do."""
    name = corner
    if not np.isfinite(numbers).all():
        matches = [found for text in texts if (found := _NUMBERED.fullmatch(text))]
        if len(matches) < len(texts) or len({found.group(1, 3) for found in matches}) > 1:
            return None
        spelt = (found[2].replace(",", ".").replace("\N{MINUS SIGN}", "-") for found in matches)
        numbers, name = np.array([*map(float, spelt)]), " ".join(matches[0].group(1, 3))
        if not (units.length_unit(matches[0][3]) or "=" in name):
            is_numbering = _is_ordered(numbers) and np.abs(np.diff(numbers)).min() == 1
            is_axis = (
                {*units.words(name)} <= {"x", "y"} and "-" not in texts[-1][1:2]
            ) or numbers.min() < 0 < numbers.max()
            if is_numbering or not is_axis:
                return Labels(numbers, are_lengths=False) if is_numbering else None
        name = f"{corner} {name}"
    if len(numbers) < 2 or len(np.unique(numbers)) < len(numbers):
        return None
    unit = units.length_unit(name)
    return Labels.of(numbers, unit, are_named=bool(unit or {"x", "y"} & {*units.words(name)}))
