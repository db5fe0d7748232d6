"""Settling each column's role. One that has none is left out only if that changes nothing."""

from collections.abc import Sequence

import numpy as np

from readers import units
from readers.choices import Option, QuestionError, listed, option
from readers.tables.columns import ROLES, Column, claims, role_of
from simulation.errors import InputError

#: A column's role, or "" while it is open.
Roles = list[str]
_LISTS = ({"cell", "time"}, {"cell", "rate"}, {"x", "y", "rate"})
_SIGNALS = {"v", "vm", "mv", "voltage", "potential", "current", "pa", "g", "ns", "conductance"}
_AS = {
    "trial": "numbers the trials",
    "population": "names populations",
    "ignored": "does not matter",
}


def is_list(roles: Sequence[str]) -> bool:
    return any(needed <= set(roles) for needed in _LISTS)


def _offer(label: str, roles: Roles, changes: dict[int, str]) -> Option:
    spelt = ",".join(changes.get(place, role) for place, role in enumerate(roles))
    return option(label, roles=spelt)


def given_roles(text: str | None, count: int) -> Roles:
    roles = [role.strip().lower() for role in (text or "").rstrip(", ").split(",")]
    if unknown := [role for role in roles if role and role not in ROLES]:
        raise InputError(f"{unknown[0][:40]!r} is none of the `roles`: {', '.join(ROLES)}.")
    if len(roles) > count:
        raise InputError(f"There are {len(roles)} `roles`, but only {count} columns.")
    if twice := [role for role in ROLES[:-1] if roles.count(role) > 1]:
        raise InputError(f"Only one column can have the role {twice[0]}.")
    return roles + [""] * (count - len(roles))


def take_headings(columns: Sequence[Column], roles: Roles) -> None:
    """Fill in the roles that the user has left open."""
    headings = ["" if role else each.heading for each, role in zip(columns, roles, strict=True)]
    rivals = {role: own for role, own in claims(headings).items() if role not in roles}
    for role, (first, *others) in rivals.items():
        is_optional = role in ("population", "trial")
        if not others or all(
            np.array_equal(columns[first].codes, columns[o].codes) for o in others
        ):
            roles[first] = role
        elif not is_optional:
            raise QuestionError(
                f"Columns {listed(columns[place].name for place in rivals[role])} could each give "
                f"the {role}. Say which does, as `roles`.",
                [
                    _offer(
                        columns[place].name,
                        roles,
                        dict.fromkeys(rivals[role], "ignored") | {place: role},
                    )
                    for place in rivals[role][:12]
                ],
            )


def complete(columns: Sequence[Column], roles: Roles) -> None:
    """Where one column of numbers is left, it is what a list lacks. Or else ask."""
    spare = [
        p for p, role in enumerate(roles) if not role and np.isfinite(columns[p].numbers).any()
    ]
    if {"x", "y"} <= set(roles) and not is_list(roles):
        lacking, ways = "rate", [{place: "rate"} for place in spare]
        if len(spare) == 1 and not units.length_unit(columns[spare[0]].heading):
            roles[spare[0]] = "rate" if units.words(columns[spare[0]].heading) != ["z"] else ""
    else:
        lacking = "cell and the time"
        wanted = [role for role in ("cell", "time") if role not in roles]
        ways = [
            dict(zip(places, wanted, strict=False))
            for places in [
                (a, b) for a in spare[:6] for b in spare[:6] if a != b or len(wanted) < 2
            ]
            if "cell" not in wanted or columns[places[0]].is_whole
        ]
        ways = [way for place, way in enumerate(ways) if way and way not in ways[:place]]
        if len(spare) == len(wanted) == 2 and ways and not any(c.heading for c in columns):
            for place, role in ways[0].items():
                roles[place] = role
    if is_list(roles):
        return
    raise QuestionError(
        f"The table is not shaped as a map, and its headings do not give the {lacking}. Say what "
        f"each column is, as `roles`, from {', '.join(ROLES)}.",
        [
            _offer(", ".join(f"{columns[p].name} is the {r}" for p, r in way.items()), roles, way)
            for way in ways[:8]
        ],
    )


def _is_on_one_clock(cell: np.ndarray, time: np.ndarray) -> bool:
    """Whether every cell has the same, evenly spaced times."""
    if len(time) % (cell.max() + 1) or (np.bincount(cell) != len(time) // (cell.max() + 1)).any():
        return False
    steps = np.diff(moments := np.unique(time))
    is_shared = len(moments) * (cell.max() + 1) == len(time)
    return is_shared and len(steps) > 2 and np.allclose(steps, steps[0], 0.01, 0)


def _splits(column: Column, cell: np.ndarray) -> bool:
    """Whether it sorts a cell's rows into a few groups, as trials or populations would."""
    distinct, group = np.unique(column.codes, return_inverse=True)
    is_measure = np.isfinite(column.numbers).all() and not column.is_whole
    if 2 * len(distinct) > len(group) or (is_measure and len(distinct) > 50):
        return False
    of_cell = np.zeros(cell.max() + 1, int)
    of_cell[cell] = group
    return bool((of_cell[cell] != group).any())


def check_spare_columns(columns: Sequence[Column], roles: Roles) -> None:
    """Of a list of spikes."""
    cell, time = columns[roles.index("cell")].groups[1], columns[roles.index("time")].numbers
    if "rate" in roles:
        place = roles.index("rate")
        raise QuestionError(
            f"The table has both times and rates, in {columns[place].name}. Say which to leave "
            "out, as `roles`.",
            [
                _offer("Each row is a spike", roles, {place: "ignored"}),
                _offer("Average each cell's rates", roles, {roles.index("time"): "ignored"}),
            ],
        )
    for place, column in enumerate(columns):
        if roles[place] or not column.codes.any():
            continue
        is_index = column.is_whole and (np.diff(column.numbers) == 1).all()
        is_named = role_of(column.heading) is not None
        if not (is_index or is_named) and _is_on_one_clock(cell, time):
            if _SIGNALS & set(units.words(column.heading)):
                raise InputError(
                    f"Column {column.name} samples a voltage or a current at even steps, so these "
                    "rows are not spikes. Give a spike recorder's file."
                )
            raise QuestionError(
                f"Every cell has the same even times, so the rows may be samples of {column.name} "
                "and not spikes. Say what it is, as `roles`.",
                [
                    _offer("Each row is a spike", roles, {place: "ignored"}),
                    _offer("It is a rate", roles, {place: "rate", roles.index("time"): "ignored"}),
                ],
            )
        if _splits(column, cell):
            raise QuestionError(
                f"Column {column.name} sorts a cell's spikes into groups, so leaving it out could "
                "change the rates. Say what it is, as `roles`.",
                [
                    _offer(f"It {does}", roles, {place: role})
                    for role, does in _AS.items()
                    if role == "ignored" or role not in roles
                ],
            )
