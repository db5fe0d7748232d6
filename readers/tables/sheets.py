"""The cells of a table, as scripts and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import charset_normalizer
import numpy as np

from readers.choices import Reading
from readers.tables.numbers import CellKind, parse
from simulation.errors import InputError

MAX_TABLE_BYTES, MAX_CELLS = 64 * 2**20, 20_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_COMMENT = re.compile(r"[#%]+ +|[#%](?=[a-z])|#+$")
_RANGE = re.compile(r"([A-Z]{1,3})([1-9]\d{0,7}):([A-Z]{1,3})([1-9]\d{0,7})")
_SAMPLED_LINES = 300


def letters(column: int) -> str:
    """As a spreadsheet names it."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


class Block(NamedTuple):
    """Rows and columns of a sheet, from 0."""

    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def named(cls, name: str, sheet: Spreadsheet) -> Self:
        if not (found := _RANGE.fullmatch(re.sub(r"[\s$]", "", name).upper())):
            raise InputError("The `range` names two corners, such as B2:K11.")
        left, right = sorted(
            sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(each)))
            for each in found.group(1, 3)
        )
        (top, bottom), (height, width) = sorted(map(int, found.group(2, 4))), sheet.kinds.shape
        if top > height or left > width:
            raise InputError(
                f"The `range` lies beyond {letters(width - 1)}{height}, the last cell."
            )
        return cls(np.arange(top - 1, min(bottom, height)), np.arange(left - 1, min(right, width)))

    @property
    def name(self) -> str:
        return ":".join(f"{letters(self.columns[end])}{self.rows[end] + 1}" for end in (0, -1))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def along(self, axis: int, lines: np.ndarray) -> Self:
        """With those as its rows, or as its columns."""
        return self._replace(columns=lines) if axis else self._replace(rows=lines)

    def of(self, cells: np.ndarray) -> np.ndarray:
        return np.asarray(cells[np.ix_(*self)])


@dataclass(frozen=True)
class Spreadsheet:
    """Each array has a row for each line, and a column for each value of the longest."""

    words: np.ndarray
    #: Each cell's place in `words`.
    codes: np.ndarray
    numbers: np.ndarray
    kinds: np.ndarray
    #: How many values each line has. An empty line has none, but one of separators has some.
    lengths: np.ndarray

    def text(self, row: Any, column: Any = slice(None)) -> Any:
        return self.words[self.codes[row, column]]

    def line(self, row: int) -> str:
        return " ".join(filter(None, self.text(row)))[:60]

    def refuse(self, row: int, column: int, what: str = "") -> InputError:
        return InputError(
            f"Line {row + 1}, value {column + 1}: {self.text(row, column)[:40]!r} is not a "
            f"number{what}."
        )


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"A table may have {MAX_CELLS:,} cells at most.")


def sheet_of(
    rows: Iterable[Sequence[str]], reading: Reading | None, comments: Sequence[int] = ()
) -> Spreadsheet:
    from pandas import factorize

    cells, counts = [""], []
    for row in rows:
        cells += row
        counts.append(len(row))
    lengths = np.array(counts or [0])
    _check_size(len(lengths) * (width := max(int(lengths.max()), 1)))
    found, distinct = factorize(np.array(cells, object))
    words = [word.strip() for word in distinct]
    codes = np.zeros((len(lengths), width), np.int32)
    codes[np.arange(width) < lengths[:, None]] = found[1:]
    numbers, kinds = (each[codes] for each in parse(words, reading))
    remarks = [row for row in comments if row < len(codes)]
    numbers[remarks], kinds[remarks] = (
        np.nan,
        np.where(kinds[remarks], CellKind.TEXT, CellKind.EMPTY),
    )
    return Spreadsheet(np.array(words, object), codes, numbers, kinds, lengths)


def _separator_of(line: str) -> str:
    bare = re.sub(r'"[^"]*"', "q", line.strip(" "))
    for separator in "\t;|":
        if separator in bare:
            return separator
    return "," if "," in bare and not re.search(r"\d,\d+ +[-+]?\d+,\d", bare) else " "


def _separator(lines: list[str]) -> str:
    """Titles and footers hold anything, so each line has a say by the numbers in it."""
    votes = Counter[str]()
    for line in lines[:20] + lines[20 :: len(lines) // _SAMPLED_LINES + 1]:
        if not _COMMENT.match(line):
            votes[_separator_of(line)] += min(len(re.findall(r"\d+", line[:1000])), 20)
    return max(votes, key=votes.__getitem__, default=",")


def read_text(path: Path, reading: Reading) -> Spreadsheet:
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(
            f"A table may be {MAX_TABLE_BYTES >> 20} MB at most. Save a larger map as .npy, and "
            "more spikes as NWB."
        )
    text = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=np.inf).best()
    if text is None:
        raise InputError("This is not text. Save the table as CSV UTF-8.")
    lines = str(text).splitlines(keepends=False)
    _check_size(len(lines))
    separator, comments = _separator(lines), []

    def uncommented() -> Iterator[str]:
        """A comment is text, and may be a heading."""
        for number, line in enumerate(lines):
            if line[:1] in "#%" and (mark := _COMMENT.match(line)):
                comments.append(number)
                yield line[mark.end() :].replace('"', "")
            else:
                yield line.strip(" ")

    try:
        rows = csv.reader(uncommented(), delimiter=separator, skipinitialspace=True)
        return sheet_of(rows, reading, comments)
    except csv.Error as error:
        raise InputError(f"This is not a table of numbers: {error}.") from error
