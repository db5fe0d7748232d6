"""A setup's settings as the options of a command."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

from django.core.management import CommandParser

from simulation.spec import SetupSpec


def add_settings(parser: CommandParser, *, without: Collection[str] = ()) -> None:
    for field in fields(SetupSpec):
        if field.name not in without:
            several = isinstance(field.default, tuple)
            parser.add_argument(
                f"--{field.name.replace('_', '-')}",
                type=str if several else type(field.default),
                nargs="+" if several else None,
                default=field.default,
                help="default: %(default)s",
            )


def given_settings(options: dict[str, Any]) -> dict[str, Any]:
    return {field.name: options[field.name] for field in fields(SetupSpec) if field.name in options}
