"""What each of a table's words is: a number, a gap or text."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from readers.choices import QuestionError, Reading, option


class CellKind(IntEnum):
    EMPTY, NUMBER, MISSING, TEXT = range(4)


DECIMALS = ("point", "comma")
#: What a spreadsheet shows where a formula has failed.
ERROR = re.compile(r"#[A-ZÀ-Ü/0]+[!?]?|Err:\d+")
_MISSING = {"na", "n/a", "n.a.", "nan", "null", "none", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
_PLAIN = str.maketrans({"\N{MINUS SIGN}": "-", "\u2019": "'"})
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SPELLINGS = {
    way: re.compile(
        rf"[-+]?([1-9]\d{{0,2}}([{group} ']\d{{3}})+|\d*)([{mark}]\d*)?(e[-+]?\d+)?", re.I
    )
    for way, mark, group in (("point", ".", ","), ("comma", ",", "."))
}
_TO_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}
_MOST_WITNESSES = 2000


def _decimal_mark(words: Sequence[str], reading: Reading) -> str:
    """1,234 may be either. The table's other numbers tell which."""
    doubtful, votes = "", dict.fromkeys(DECIMALS, 0)
    for word in words:
        if _EITHER.fullmatch(word):
            doubtful = doubtful or (word if "," in word else "")
        elif ("," in word or "." in word) and any(map(str.isdigit, word)):
            for way, spelling in _SPELLINGS.items():
                votes[way] += bool(spelling.fullmatch(word))
            if sum(votes.values()) > _MOST_WITNESSES:
                break
    usual = max(votes, key=votes.__getitem__)
    if not doubtful:
        return reading.settle("decimal") if reading.asked.decimal else usual
    if (way := reading.settle("decimal", usual if len({*votes.values()}) > 1 else None)) is None:
        raise QuestionError(
            f"The comma in {doubtful} may mark decimals or thousands. Set `decimal` to comma or "
            "point.",
            [
                option(f"It is {doubtful.replace(',', '.')}", decimal="comma"),
                option(f"It is {doubtful.replace(',', '')}", decimal="point"),
            ],
        )
    return str(way)


def _spelt(word: str, mark: str) -> float:
    """By the table's own mark, or else by the other."""
    word = unicodedata.normalize("NFKC", word).translate(_PLAIN)
    for way in (mark, *DECIMALS):
        if _SPELLINGS[way].fullmatch(word):
            try:
                return float(word.translate(_TO_PYTHON[way]))
            except ValueError:
                break
    return np.nan


def _with_point(word: str) -> float:
    try:
        return np.nan if "_" in word else float(word)
    except ValueError:
        return _spelt(word, "point")


def _with_comma(word: str) -> float:
    return _spelt(word, "comma") if "." in word else _with_point(word.replace(",", "."))


def parse(words: Sequence[str], reading: Reading | None) -> tuple[np.ndarray, np.ndarray]:
    """Each word's number, or NaN, and its kind. A workbook's numbers need no `reading`."""
    mark = _decimal_mark(words, reading) if reading else "point"
    numbers = np.fromiter(map(_with_point if mark == "point" else _with_comma, words), float)
    kinds = np.full(len(words), CellKind.NUMBER, np.uint8)
    for place in np.flatnonzero(np.isnan(numbers)).tolist():
        word = words[place]
        is_missing = word.casefold() in _MISSING or ERROR.fullmatch(word)
        kinds[place] = CellKind.MISSING if is_missing else CellKind.TEXT if word else CellKind.EMPTY
    return numbers, kinds
