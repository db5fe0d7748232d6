"""Which kind of table a sheet holds."""

import numpy as np

from readers import units
from readers.choices import QuestionError, Reading, option
from readers.contents import SpikeTimes, Variable
from readers.stacks import could_be_a_map
from readers.tables import listing, view
from readers.tables.columns import claims, role_of
from readers.tables.grids import LabelledGrid
from readers.tables.numbers import CellKind
from readers.tables.roles import is_list
from readers.tables.sheets import Spreadsheet, letters
from simulation.errors import InputError

LAYOUTS = {
    "map": "A map",
    "list": "A list, by its columns' roles",
    "cell-columns": "A column of spike times for each cell",
    "cell-rows": "A row of spike times for each cell",
}
#: In the order of a grid's axes.
_TRAINS = ("cell-rows", "cell-columns")


def _is_list(found: listing.Listing) -> bool:
    names_many_cells = sum(role_of(heading) == "cell" for heading in found.headings) > 2
    if is_list(list(found.claimed)) or {"x", "y"} <= found.claimed:
        return not all(role_of(heading) == "cell" for heading in found.headings if heading)
    height, width = found.body.shape
    return (
        not names_many_cells
        and (width < height or "cell" in found.claimed)
        and not could_be_a_map(height, width)
    )


def _lines(grid: LabelledGrid, axis: int) -> np.ndarray:
    return grid.values.T if axis else grid.values


def _could_be_trains(grid: LabelledGrid, axis: int) -> bool:
    """Whether each line rises in uneven steps until it ends, as a cell's spike times do."""
    lines = _lines(grid, axis)
    known, steps = ~np.isnan(lines), np.diff(lines)
    if (known[:, 1:] > known[:, :-1]).any() or (steps <= 0).any() or not (steps > 0).any():
        return False
    is_named = all(role_of(name) == "cell" for name in grid.names(axis))
    across = np.diff(lines, axis=0)
    is_smooth = not (across < 0).any() or not (across > 0).any()
    return (
        is_named
        or not known.all()
        or (not is_smooth and np.nanstd(steps) > 0.3 * np.nanmean(steps))
    )


def _trains(grid: LabelledGrid, axis: int) -> SpikeTimes:
    if len(text := np.argwhere(grid.data.of(grid.sheet.kinds) == CellKind.TEXT)):
        raise grid.sheet.refuse(grid.data.rows[text[0, 0]], grid.data.columns[text[0, 1]])
    lines, names = _lines(grid, axis), grid.names(axis)
    usual = [letters(own) for own in range(len(lines))]
    cell, place = np.nonzero(~np.isnan(lines))
    return SpikeTimes(
        ids=np.array([name or other for name, other in zip(names, usual, strict=True)]),
        is_ordered=True,
        cell=cell,
        time=lines[cell, place],
        time_unit=units.time_unit(names[0]),
        notes=grid.account(),
    )


def _check_for_rows(sheet: Spreadsheet) -> None:
    if not (sheet.kinds == CellKind.NUMBER).any():
        tops = (claims(list(sheet.text(row)[:20])) for row in range(min(len(sheet.kinds), 20)))
        if any({"cell", "time"} <= roles.keys() for roles in tops):
            raise InputError("No spikes were recorded: the file has headings, and nothing below.")


def read_sheet(sheet: Spreadsheet, reading: Reading, usual: str | None = None) -> Variable:
    """`usual` is the layout that the format has. A `matrix` is a map of any shape, or spikes."""
    view.show(sheet, reading)
    _check_for_rows(sheet)
    if usual == "matrix":
        found = listing.locate(sheet, reading)
        usual = (
            "list"
            if found and len(found.body.columns) < 4 and is_list(list(found.claimed))
            else "map"
        )
    layout = reading.settle("layout", "list" if reading.asked.roles else usual)
    if layout in (None, "list"):
        if (found := listing.locate(sheet, reading)) and (layout or _is_list(found)):
            reading.choices["layout"] = "list"
            return listing.read_list(sheet, found, reading)
        if layout:
            raise InputError("This is not a list, with a spike or a cell on each line.")
    grid = LabelledGrid(sheet, reading)
    if layout in _TRAINS:
        return _trains(grid, _TRAINS.index(layout))
    if not layout and (ways := [way for n, way in enumerate(_TRAINS) if _could_be_trains(grid, n)]):
        raise QuestionError(
            f"The numbers rise along every {ways[0][5:-1]}, as spike times would. Say what the "
            f"table is, as `layout`: {', '.join(ways)} or map.",
            [option(LAYOUTS[way], layout=way) for way in (*ways, "map")],
        )
    reading.choices["layout"] = "map"
    return grid.array()
