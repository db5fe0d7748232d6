"""Rows and columns at a table's edge that only sum up the others."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from readers.tables.labels import may_label

SUMMARY = re.compile(
    r"(grand |row |column |sub-?)?"
    r"(totals?|sums?|means?|average|avg|median|min|max|sd|std|sem|all)\b"
    r"( ?[(\[].*[)\]])?:?",
    re.IGNORECASE,
)
#: An edge of a map may well be its greatest or least, so those are told only by name.
#: The second of each pair passes over gaps, and is far slower.
_STATISTICS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "sum": (np.sum, np.nansum),
    "mean": (np.mean, np.nanmean),
    "median": (np.median, np.nanmedian),
    "SD": (partial(np.std, ddof=1), partial(np.nanstd, ddof=1)),
    "population SD": (np.std, np.nanstd),
}
_MOST_LINES, _FEWEST_OTHERS, _LAST_PLACES, _SAMPLED = 3, 4, 3, 60


def _last_digit(values: np.ndarray) -> float:
    """The step to which they were rounded."""
    known = values[np.isfinite(values)]
    for digits in range(7):
        multiples = known / (step := 10.0**-digits)
        if not (np.abs(multiples - multiples.round()) > 1e-4).any():
            return step
    return 1e-7


def _statistic(lines: np.ndarray, edge: np.ndarray) -> str | None:
    """Which of the lines' statistics the edge is, if that can be no accident."""
    if not (telling := np.isfinite(edge) & (edge != 0)).any():
        return None
    step, scale = _last_digit(lines), np.abs(edge[telling]).max()
    own_step, has_gaps = _last_digit(edge), bool(np.isnan(lines).any())
    for name, statistics in _STATISTICS.items():
        rounding = step * (np.sqrt(len(lines)) if name == "sum" else 0.5) + own_step / 2
        slack = min(rounding, 0.02 * scale) + 1e-5 * scale
        wrong = np.isfinite(edge) & ~(np.abs(statistics[has_gaps](lines, axis=0) - edge) <= slack)
        right = telling & ~wrong
        # Where two margins cross, the value follows only one of them.
        if wrong[1:-_LAST_PLACES].any() or right.sum() < max(3, 2 * wrong.sum() + 1):
            continue
        is_copy = (np.abs(lines - edge) <= slack)[:, right].all(1).any()
        if not is_copy and (name == "sum" or np.ptp(edge[right]) > 4 * slack):
            return name
    return None


def by_values(values: np.ndarray) -> dict[int, str]:
    """The rows at either end that are statistics of the rest, and which."""
    if values.shape[1] > _SAMPLED:
        kept = np.linspace(0, values.shape[1] - _LAST_PLACES - 1, _SAMPLED).astype(int)
        values = values[:, np.r_[kept, -_LAST_PLACES:0]]
    rows = np.arange(len(values))
    with warnings.catch_warnings(action="ignore"):  # a line may be all NaN
        for count in range(min(_MOST_LINES, len(rows) - _FEWEST_OTHERS), 0, -1):
            for order in (rows, rows[::-1]):
                edges, others = order[-count:].tolist(), values[order[:-count]]
                found = {row: name for row in edges if (name := _statistic(others, values[row]))}
                if len(found) == count:
                    return found
    return {}


def by_names(names: Sequence[str]) -> list[int]:
    """The lines that are called totals or the like, unless most are."""
    found = [place for place, name in enumerate(names) if SUMMARY.fullmatch(name)]
    return found if 2 * len(found) < len(names) else []


def _shape_of(name: str) -> str:
    return "a" if len(name) == 1 and name.isalpha() else re.sub(r"[-+]?[\d.,]+", "0", name)


def odd_edge(values: np.ndarray, names: Sequence[str]) -> int | None:
    """A first or last row that is unlike the rest, and so may not be data."""
    height, width = values.shape
    if height <= _FEWEST_OTHERS:
        return None
    for edge, inner in ((-1, -2), (0, 1)):
        others = slice(-1) if edge else slice(1, None)
        shapes = {_shape_of(name) for name in names[others]}
        if len(shapes) == 1 and _shape_of(names[edge]) not in shapes:
            return edge
        if may_label(values[:: inner - edge]):
            return edge
        line, is_one_over = values[edge], height == width + 1 and np.ptp(values[inner]) > 0
        extremes = (line[:1], values[others].max(0), values[others].min(0))
        if is_one_over and line.any() and any((line == each).all() for each in extremes):
            return edge
    return None
