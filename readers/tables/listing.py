"""Finding a list in a sheet: a row for each spike or cell, under its headings."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from readers.choices import Reading
from readers.contents import Positions, Variable
from readers.tables import lists, view
from readers.tables import roles as role_rules
from readers.tables.columns import Column, claims
from readers.tables.margins import SUMMARY
from readers.tables.numbers import CellKind
from readers.tables.sheets import Block, Spreadsheet, letters
from simulation.errors import InputError

_MOST_TITLE_ROWS, _MOST_COLUMNS = 100, 200
_WITHOUT_HEADINGS = {2: ["x", "y"], 3: ["cell", "x", "y"], 4: ["cell", "x", "y", "ignored"]}


class Listing(NamedTuple):
    body: Block
    #: The lines of its headings and their units.
    heading_rows: list[int]
    headings: list[str]

    @property
    def claimed(self) -> set[str]:
        return set(claims(self.headings))


def _below_headings(sheet: Spreadsheet, within: Block) -> Block:
    """All of it, unless a line of words near its top gives two roles."""
    for place, row in enumerate(within.rows[:_MOST_TITLE_ROWS]):
        is_words = CellKind.NUMBER not in sheet.kinds[row, within.columns]
        if is_words and len(claims(list(sheet.text(row, within.columns)))) > 1:
            return within._replace(rows=within.rows[place + 1 :])
        if np.count_nonzero((sheet.kinds[within.rows[:place]] == CellKind.NUMBER).any(1)) > 10:
            break
    return within


def _body(sheet: Spreadsheet, within: Block) -> np.ndarray:
    """The rows with numbers, between the first and last that have them where most rows do."""
    kinds = (within := _below_headings(sheet, within)).of(sheet.kinds)
    if not (has_numbers := (is_number := kinds == CellKind.NUMBER).any(1)).any():
        return np.arange(0)
    usual = 2 * is_number.sum(0) > has_numbers.sum()
    is_plain = 2 * is_number[:, usual].sum(1) >= usual.sum()
    is_sound = (kinds[:, usual] != CellKind.TEXT).all(1)
    is_flawed = is_number[:, usual.argmax()] & kinds[:, usual].all(1)  # and so to be refused
    whole = np.flatnonzero(has_numbers & is_plain & (is_sound | is_flawed))
    if not len(whole):
        return np.arange(0)
    first, last = whole[0], whole[-1]
    while last > first and any(map(SUMMARY.fullmatch, sheet.text(within.rows[last])[:3])):
        last -= 1
    return np.asarray(within.rows[first : last + 1][has_numbers[first : last + 1]])


def _headings(sheet: Spreadsheet, first: int, columns: np.ndarray) -> tuple[list[int], list[str]]:
    """The nearest line above that gives roles, with a line of units that may follow it."""
    above = [r for r in range(first - 1, -1, -1)[:_MOST_TITLE_ROWS] if sheet.kinds[r].any()][:2]
    above = [
        row for row in above if (sheet.kinds[row] != CellKind.EMPTY).sum() > 1 or row == above[0]
    ]
    found = []
    for count in range(1, len(above) + 1):
        rows, headings = above[:count][::-1], [""] * sheet.kinds.shape[1]
        for row in rows:
            cells = list(sheet.text(row))
            if sheet.lengths[row] == sheet.lengths[first] - 1 == len(cells) - 1:
                cells = ["", *cells[:-1]]  # R gives its row names no heading
            for column in columns:
                headings[column] = f"{headings[column]} {cells[column]}".strip()
        found.append((rows, headings))
    rows, headings = max(found, key=lambda each: len(claims(each[1])), default=([], []))
    return (rows, headings) if sum(map(bool, headings)) > 1 else ([], [""] * sheet.kinds.shape[1])


def locate(sheet: Spreadsheet, reading: Reading) -> Listing | None:
    height, width = sheet.kinds.shape
    within = Block(np.arange(height), np.arange(width))
    if reading.asked.range:
        within = Block.named(reading.asked.range, sheet)
    if len(within.columns) > _MOST_COLUMNS or not len(rows := _body(sheet, within)):
        return None
    columns = within.columns[sheet.kinds[rows].any(0)[within.columns]]
    return Listing(Block(rows, columns), *_headings(sheet, rows[0], columns))


def _columns(sheet: Spreadsheet, found: Listing) -> list[Column]:
    """One for each of the sheet's, so that roles are counted from column A."""
    rows = found.body.rows

    def column(place: int) -> Column:
        heading, is_inside = found.headings[place], place in found.body.columns
        return Column(
            heading,
            f"{letters(place)} ({heading[:40]})" if heading else letters(place),
            sheet.numbers[rows, place] if is_inside else np.full(len(rows), np.nan),
            sheet.codes[rows, place] * is_inside,
            sheet.words,
            partial(lambda own, row, what: sheet.refuse(rows[row], own, what), place),
        )

    return [column(place) for place in range(found.body.columns[-1] + 1)]


def read_list(sheet: Spreadsheet, found: Listing, reading: Reading) -> Variable:
    reading.settle("range", found.body.name)
    columns = _columns(sheet, found)
    roles = role_rules.given_roles(reading.settle("roles"), len(columns))
    try:
        role_rules.settle_roles(columns, roles)
        roles = [role or "ignored" for role in roles]
    finally:
        reading.choices["roles"] = ",".join(roles)
        view.show(sheet, reading, found.body, roles + ["ignored"] * sheet.kinds.shape[1])
    if "rate" in roles:
        place = roles.index("rate")
        if (is_text := sheet.kinds[found.body.rows, place] == CellKind.TEXT).any():
            raise sheet.refuse(found.body.rows[is_text.argmax()], place)
    variable = lists.variable_of(columns, roles)
    others = view.other_lines(sheet, [found.body.rows, found.heading_rows])
    return replace(variable, notes=(*variable.notes, *others))


def read_positions(sheet: Spreadsheet, reading: Reading) -> Positions:
    """Without headings, it is laid out as NEST's DumpLayerNodes writes it, or has no ids."""
    if found := locate(sheet, reading):
        columns = _columns(sheet, found)
        roles = [""] * len(columns)
        if {"x", "y"} <= found.claimed:
            role_rules.take_headings(columns, roles)
        elif not found.heading_rows and len(found.body.columns) in _WITHOUT_HEADINGS:
            usual = _WITHOUT_HEADINGS[len(found.body.columns)]
            for place, role in zip(found.body.columns, usual, strict=True):
                roles[place] = role
        if "x" in roles:
            roles = [role if role in ("cell", "population", "x", "y") else "" for role in roles]
            others = view.other_lines(sheet, [found.body.rows, found.heading_rows])
            notes = (*lists.unused(columns, roles), *others)
            return replace(lists.positions_of(lists.by_role(columns, roles)), notes=notes)
    raise InputError("A table of positions has the columns id, x_um and y_um.")
