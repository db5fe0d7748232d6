"""Where the numbers of a map lie in a sheet, among its titles, remarks and empty lines."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from readers.choices import QuestionError, Reading, option
from readers.stacks import MIN_SIDE
from readers.tables.margins import SUMMARY
from readers.tables.numbers import CellKind
from readers.tables.sheets import Block, Spreadsheet, letters
from simulation.errors import InputError

GAPS = ("keep", "close")
#: A line of these below the headings gives their units.
_NO_UNITS = {"-", ""}


def _span(is_used: ArrayLike) -> np.ndarray:
    places = np.flatnonzero(is_used)
    return np.arange(places[0], places[-1] + 1)


def _holds_values(kinds: np.ndarray) -> np.ndarray:
    return np.asarray((kinds == CellKind.NUMBER) | (kinds == CellKind.MISSING))


def _data_rows(sheet: Spreadsheet) -> np.ndarray:
    """Whether each has values. "Exported, 2026" has not, and nor has a named total."""
    values, text = _holds_values(sheet.kinds), sheet.kinds == CellKind.TEXT
    core = 2 * values.sum(0) > values.sum(0).max()
    strays = (values[:, 1:] & ~text[:, :-1]).any(1) | values[:, 0]
    is_sparse = 2 * values[:, core].sum(1) <= core.sum()
    is_remark = text.any(1) & is_sparse & (text[:, core].any(1) | ~strays)
    found = values.any(1) & ~is_remark
    first = int(found.argmax())
    if first and text[first - 1].any() and {*sheet.text(first, core)} <= _NO_UNITS:
        found[first] = False
    for order in (np.flatnonzero(found), np.flatnonzero(found)[::-1]):
        for row in order[:-1]:
            if not SUMMARY.fullmatch(next(filter(None, sheet.text(row)))):
                break
            found[row] = False
    return np.asarray(found)


def _runs(places: np.ndarray) -> list[np.ndarray]:
    return np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)


def _parts(sheet: Spreadsheet, block: Block, axis: int, filled: np.ndarray) -> list[Block]:
    """The block as its empty lines divide it, each part cut to its own values."""
    parts = []
    for run in _runs(block[axis][filled]):
        part = block.along(axis, run)
        held = _holds_values(part.of(sheet.kinds))
        parts.append(Block(part.rows[_span(held.any(1))], part.columns[_span(held.any(0))]))
    return parts


def _has_label(sheet: Spreadsheet, block: Block, axis: int) -> np.ndarray:
    """Whether each line has text just before the block."""
    kinds = sheet.kinds if axis == 0 else sheet.kinds.T
    if (before := block[1 - axis][0] - 1) < 0:
        return np.zeros(len(kinds), bool)
    return np.asarray(kinds[:, before] == CellKind.TEXT)


def _with_labelled_ends(sheet: Spreadsheet, block: Block, axis: int) -> Block:
    """An empty line with a label like the others' is an unmeasured one."""
    labelled, lines = _has_label(sheet, block, axis), block[axis]
    if not labelled[lines].all():
        return block
    kinds, codes = (each if axis == 0 else each.T for each in (sheet.kinds, sheet.codes))
    across, (first, last) = block[1 - axis], lines[[0, -1]]

    def stem(line: int) -> str:
        return "".join(filter(str.isalpha, sheet.words[codes[line, across[0] - 1]]))

    def belongs(line: int) -> bool:
        is_inside = 0 <= line < len(kinds) and labelled[line]
        return bool(is_inside and not kinds[line, across].any() and stem(line) == stem(lines[0]))

    while belongs(first - 1):
        first -= 1
    while belongs(last + 1):
        last += 1
    return block.along(axis, np.arange(first, last + 1))


def _settle_gaps(sheet: Spreadsheet, block: Block, axis: int, reading: Reading) -> Block:
    """Lines without values may be spacing, unmeasured, or the border between two tables."""
    kinds, lines, word = block.of(sheet.kinds), block[axis], ("line", "column")[axis]
    filled = np.asarray(_holds_values(kinds).any(1 - axis))
    has_text = (kinds == CellKind.TEXT).any(1 - axis)
    labelled = _has_label(sheet, block, axis)[lines]
    is_labelled = labelled[filled].all()
    closed = block.along(axis, lines[filled | labelled & ~has_text])
    if closed.shape == block.shape:
        return block
    parts = _parts(sheet, block, axis, filled)
    is_divided = sum(min(part.shape) >= MIN_SIDE for part in parts) > 1
    are_alike = len({part.shape for part in parts}) == 1
    is_square = closed.shape[0] == closed.shape[1]
    is_spacing = (
        is_labelled
        or all(b - a > 1 for a, b in pairwise(lines[filled]))
        or is_square
        or (axis == 0 and not sheet.lengths[lines[~filled]].any() and len({*block.shape}) > 1)
    )
    is_plain = (
        is_spacing and not has_text[~filled].any() and (is_square or not (is_divided and are_alike))
    )
    first = int(lines[~filled][0])
    match reading.settle("gaps", "close" if is_plain else None):
        case "close":
            reading.notes.append(f"Its empty {word}s were taken as spacing.")
            return closed
        case "keep":
            return block.along(axis, lines[filled | ~has_text])
    raise QuestionError(
        f"{word.title()} {letters(first) if axis else first + 1} has no numbers, amid others that "
        "have. Set `gaps` to keep, if nothing was measured there, or to close; or give the "
        "`range` of the data.",
        [
            option(f"The empty {word}s were not measured", gaps="keep"),
            option("They are only spacing", gaps="close"),
            *(
                option(f"Only {part.name}", range=part.name)
                for part in parts[:8]
                if min(part.shape) >= MIN_SIDE
            ),
        ],
    )


def _with_empty_edges(sheet: Spreadsheet, block: Block, axis: int, reading: Reading) -> Block:
    """Lines of bare separators next to it are margins, unless they would make it square."""
    lines = block[axis]
    if axis:
        is_bare = ~sheet.kinds[block.rows].any(0)
        is_bare &= np.arange(len(is_bare)) < sheet.lengths[block.rows].min()
    else:
        is_bare = ~sheet.kinds.any(1) & (sheet.lengths > block.columns[-1])
    is_bare[lines[0] : lines[-1] + 1] = True
    around = next(run for run in _runs(np.flatnonzero(is_bare)) if lines[0] in run)
    is_wider = len(around) > lines[-1] - lines[0] + 1
    if not is_wider or len(around) != block.shape[1 - axis] or len({*block.shape}) == 1:
        return block
    if _has_label(sheet, block, axis)[lines].all():
        return block
    if (way := reading.settle("gaps")) is None:
        raise QuestionError(
            "The empty lines at the table's edge would make it square. Set `gaps` to keep, if "
            "nothing was measured there, or to close.",
            [option("They were not measured", gaps="keep"), option("Leave them out", gaps="close")],
        )
    return block.along(axis, around) if way == "keep" else block


def _check_for_strays(sheet: Spreadsheet, block: Block) -> None:
    """A number or two beside a full table may be a date or a remark."""
    held = _holds_values(block.of(sheet.kinds))
    if held.all() or not (rows := 2 * held.sum(1) > held.shape[1]).any():
        return
    if not (columns := 2 * held[rows].sum(0) > rows.sum()).any():
        return
    core = Block(block.rows[_span(rows)], block.columns[_span(columns)])
    is_bare = block.of(sheet.kinds) == CellKind.EMPTY
    is_full = _holds_values(core.of(sheet.kinds)).all() and min(core.shape) >= MIN_SIDE
    is_apart = core.shape != block.shape and held.sum() > np.prod(core.shape)
    if is_full and is_apart and is_bare.any():
        raise QuestionError(
            f"{core.name} is full of numbers, and a few more lie beside it. Give the `range` of "
            "the data.",
            [option(f"Only {core.name}", range=core.name), option("All of them", range=block.name)],
        )


def find_extent(sheet: Spreadsheet, reading: Reading) -> Block:
    if not (sheet.kinds == CellKind.NUMBER).any() or not (rows := _data_rows(sheet)).any():
        raise InputError("No rows of numbers were found. A map is a table with one number per bin.")
    block = Block(_span(rows), _span(_holds_values(sheet.kinds[rows]).any(0)))
    for axis in (0, 1):
        block = _settle_gaps(sheet, _with_labelled_ends(sheet, block, axis), axis, reading)
    _check_for_strays(sheet, block)
    for axis in (0, 1):
        block = _with_empty_edges(sheet, block, axis, reading)
    return block
