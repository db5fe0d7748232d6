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
_NO_RATES = {"z", "depth", "count", "counts", "spikes", "n"}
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


def _complete(columns: Sequence[Column], roles: Roles) -> None:
    """Where one column of numbers is left, it is what a list lacks. Or else ask."""
    spare = [
        p for p, role in enumerate(roles) if not role and np.isfinite(columns[p].numbers).any()
    ]
    if {"x", "y"} <= set(roles) and not is_list(roles):
        lacking, ways = "rate", [{place: "rate"} for place in spare]
        if len(spare) == 1 and not units.length_unit(columns[spare[0]].heading):
            roles[spare[0]] = (
                "" if _NO_RATES & {*units.words(columns[spare[0]].heading)} else "rate"
            )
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


def _check_for_samples(columns: Sequence[Column], roles: Roles, spare: Sequence[int]) -> None:
    """Rows on one even clock, with a value beside them, are more likely a signal than spikes."""
    time = roles.index("time")
    for place in spare:
        column = columns[place]
        is_index = column.is_whole and (np.diff(column.numbers) == 1).all()
        if is_index or role_of(column.heading) or np.isnan(column.numbers).all():
            continue
        if not _is_on_one_clock(columns[roles.index("cell")].groups[1], columns[time].numbers):
            return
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
                _offer("It is a rate", roles, {place: "rate", time: "ignored"}),
            ],
        )


def _check_spare_columns(columns: Sequence[Column], roles: Roles) -> None:
    if {"time", "rate"} <= set(roles):
        place = roles.index("rate")
        raise QuestionError(
            f"The table has both times and rates, in {columns[place].name}. Say which to leave "
            "out, as `roles`.",
            [
                _offer("Average the rates over time", roles, {roles.index("time"): "ignored"}),
                *[_offer("Each row is a spike", roles, {place: "ignored"})] * ("cell" in roles),
            ],
        )
    if not (spare := [p for p, role in enumerate(roles) if not role and columns[p].codes.any()]):
        return
    if "time" in roles:
        _check_for_samples(columns, roles, spare)
    keys = [columns[roles.index(role)].codes for role in (["cell"] if "cell" in roles else "xy")]
    cell = np.unique(keys[0].astype(np.int64) << 32 | keys[-1], return_inverse=True)[1]
    if splitting := [place for place in spare if _splits(columns[place], cell)]:
        place = splitting[0]
        raise QuestionError(
            f"Column {columns[place].name} sorts the rows of a cell or place into groups, so "
            "leaving it out could change the rates. Say what it is, as `roles`.",
            [
                _offer(f"It {does}", roles, {place: role})
                for role, does in _AS.items()
                if role == "ignored" or role not in roles
            ],
        )


def settle_roles(columns: Sequence[Column], roles: Roles) -> None:
    """Fill in those that the user has left open, as far as they are clear, and ask for the rest."""
    take_headings(columns, roles)
    if not is_list(roles):
        _complete(columns, roles)
    _check_spare_columns(columns, roles)
