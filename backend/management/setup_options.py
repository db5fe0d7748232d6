"""A setup's settings as the options of a command."""

from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from backend.setups.custom import read_opsin
from simulation.prosthesis.opsins import OPSINS
from simulation.spec import SetupSpec
from simulation.spec_checks import CONVENTIONS, NUMBERS

_OTHERS: dict[str, dict[str, Any]] = {
    "emitter": {"help": ", ".join(CONVENTIONS)},
    "opsin_populations": {"nargs": "+", "metavar": "POPULATION"},
    "opsins": {
        "nargs": "+",
        "metavar": "OPSIN",
        "help": f"one for each colour: {', '.join(OPSINS)}, or a .json of your own constants",
    },
    "shift_um": {"nargs": 2, "type": float, "metavar": ("X", "Y"), "help": "of the array"},
}


def add_settings(parser: CommandParser, *, without: Collection[str] = ()) -> None:
    for field in fields(SetupSpec):
        if field.name not in without:
            how = _OTHERS.get(field.name) or {
                "type": int if field.type is int else float,
                "metavar": "N",
                "help": NUMBERS[field.name][0],
            }
            parser.add_argument(f"--{field.name.replace('_', '-')}", **how)


def given_settings(options: dict[str, Any]) -> dict[str, Any]:
    given = {f.name: options[f.name] for f in fields(SetupSpec) if options.get(f.name) is not None}
    if names := given.get("opsins"):
        given["opsins"] = [read_opsin(Path(n)) if n.lower().endswith(".json") else n for n in names]
    return given
