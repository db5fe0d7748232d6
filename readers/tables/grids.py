"""A map in a sheet: a number for each bin, between its labels and its totals."""

from typing import Any

import numpy as np

from readers import units
from readers.choices import QuestionError, Reading, left_out, option
from readers.contents import Labels, StoredArray
from readers.tables import labels, margins, view
from readers.tables.extent import find_extent
from readers.tables.numbers import ERROR, CellKind
from readers.tables.sheets import Block, Spreadsheet, letters
from simulation.errors import InputError


class LabelledGrid:
    """A sheet's data, with the row above it and the column beside it that label it."""

    def __init__(self, sheet: Spreadsheet, reading: Reading) -> None:
        self.sheet, self.reading = sheet, reading
        if given := reading.settle("range"):
            self.data = Block.named(given, sheet)
            self.side, self.heading = (labels.labels_outside(sheet, self.data, n) for n in (0, 1))
        else:
            self._find_data()
        reading.choices["range"] = self.data.name
        view.show(sheet, reading, self.data)

    def _find_data(self) -> None:
        sheet, reading = self.sheet, self.reading
        view.show(sheet, reading, block := find_extent(sheet, reading))
        top, side = labels.settle_labels(sheet, block, reading)
        self.data = Block(block.rows[top:], block.columns[side:])
        if not all(self.data.shape):
            raise InputError("The table holds labels but no values.")
        self.side = labels.side_column(sheet, self.data)
        self.heading = labels.heading_row(sheet, self.data)
        if top or side:
            which = " and ".join(["row"] * top + ["column"] * side)
            reading.notes.append(f"The first {which} of numbers served as labels.")
        self._drop_margins()
        view.show(sheet, reading, self.data)
        if reading.asked.labels != "none" and reading.asked.layout in (None, "map"):
            self._check_edges()

    def _label_cells(self, axis: int) -> tuple[Any, Any] | None:
        """Of its rows, or of its columns."""
        if axis == 0:
            return None if self.side is None else (self.data.rows, self.side)
        if self.heading is None:
            return None
        lengths = self.sheet.lengths[[self.heading, self.data.rows[0]]]
        is_short = self.side == 0 and lengths[0] == self.data.shape[1] == lengths[1] - 1  # as in R
        return self.heading, self.data.columns - is_short

    @property
    def values(self) -> np.ndarray:
        return self.data.of(self.sheet.numbers)

    def names(self, axis: int) -> list[str]:
        cells = self._label_cells(axis)
        return list(self.sheet.text(*cells)) if cells else [""] * self.data.shape[axis]

    def _without(self, axis: int, places: list[int]) -> Block:
        return self.data.along(axis, np.delete(self.data[axis], places))

    def _called(self, axis: int, place: int) -> str:
        line = self.data[axis][place]
        return f"Column {letters(line)}" if axis else f"Line {line + 1}"

    def _drop(self, axis: int, found: dict[int, str]) -> None:
        for place, what in found.items():
            self.reading.notes.append(f"{self._called(axis, place)} was left out, as {what}.")
        self.data = self._without(axis, list(found))

    def _drop_margins(self) -> None:
        for axis in (0, 1):
            self._drop(axis, dict.fromkeys(margins.by_names(self.names(axis)), "a summary"))
        (height, width), whole, statistics = self.data.shape, self.data.name, set[str]()
        for axis in (0, 1, 0):
            found = margins.by_values(self.values.T if axis else self.values)
            self._drop(axis, {place: f"the {name} of the others" for place, name in found.items()})
            statistics |= {*found.values()}
        if "sum" not in statistics and height == width and len({*self.data.shape}) > 1:
            raise QuestionError(
                "An edge of the table is an average or SD of the rest, but the table is square "
                "with it. Give the `range` of the data.",
                [
                    option("Leave that edge out", range=self.data.name),
                    option("It is data", range=whole),
                ],
            )

    def _check_edges(self) -> None:
        for axis, values in enumerate((self.values, self.values.T)):
            if (edge := margins.odd_edge(values, self.names(axis))) is not None:
                raise QuestionError(
                    f"{self._called(axis, edge)} is unlike the "
                    "others, so it may not be data. Give the `range` of the data.",
                    [
                        option("Leave it out", range=self._without(axis, [edge]).name),
                        option("It is data", range=self.data.name),
                    ],
                )

    def check_cells(self) -> None:
        sheet, (rows, columns) = self.sheet, self.data
        if len(text := np.argwhere(self.data.of(sheet.kinds) == CellKind.TEXT)):
            raise sheet.refuse(rows[text[0, 0]], columns[text[0, 1]])
        lengths = sheet.lengths[rows][sheet.kinds[rows].any(1)]
        if len(lengths) and lengths.min() <= columns[-1]:
            usual = int(np.sort(lengths)[len(lengths) // 2])
            filled = rows[sheet.kinds[rows].any(1)]
            odd, even = filled[(lengths != usual).argmax()], filled[(lengths == usual).argmax()]
            raise InputError(
                f"Line {odd + 1} has {sheet.lengths[odd]} values, but line {even + 1} has {usual}."
            )

    def _corner(self) -> str:
        if self.side is None or self.heading is None:
            return ""
        return str(self.sheet.text(self.heading, self.side))

    def _labels(self, axis: int) -> Labels | None:
        if (cells := self._label_cells(axis)) is None:
            return None
        return labels.places_of(self.names(axis), self.sheet.numbers[cells], self._corner())

    def _axes(self) -> str:
        """Its rows run along y, unless the labels say otherwise."""
        side, top, corner = (
            [word for word in units.words(text) if word in ("x", "y")]
            for text in (self.names(0)[0], self.names(1)[0], self._corner())
        )
        if side or top:
            return "xy" if side == ["x"] or top == ["y"] else "yx"
        if corner[:1] == ["x"] and self.reading.settle("axes") is None:
            raise QuestionError(
                f"The corner says {self._corner()[:40]!r}, so x may run down the rows or along "
                "them. Set `axes` to yx or xy.",
                [option("Each column is one x", axes="yx"), option("Each row is one x", axes="xy")],
            )
        return "yx"

    def account(self) -> tuple[str, ...]:
        """Notes on all that lies outside its data and labels."""
        sheet, heading = self.sheet, [] if self.heading is None else [self.heading]
        unused = sheet.kinds[self.data.rows].any(0)
        unused[[*self.data.columns, *([] if self.side is None else [self.side])]] = False
        said = " ".join(self.reading.notes)
        beside = [
            n for c in np.flatnonzero(unused).tolist() if f"Column {(n := letters(c))} " not in said
        ]
        dropped = [row for row in range(self.data.rows[-1] + 5) if f"Line {row + 1} was" in said]
        return (
            *view.other_lines(sheet, [self.data.rows, heading, dropped]),
            *left_out("Columns", beside),
        )

    def array(self) -> StoredArray:
        self.check_cells()
        values, sheet = self.values, self.sheet
        absent = np.unique(self.data.of(sheet.codes)[np.isnan(values)])
        has_errors = len(absent) > 0 and all(map(ERROR.fullmatch, sheet.words[absent]))
        return StoredArray(
            "",
            values.shape,
            values.dtype,
            lambda: values,
            axes=self._axes(),
            labels={axis: own for axis in (0, 1) if (own := self._labels(axis))},
            has_gaps=has_errors or self.reading.choices.get("gaps") == "keep" or not len(absent),
            notes=self.account(),
        )
