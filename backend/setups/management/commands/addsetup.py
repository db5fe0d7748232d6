from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from backend.commands import StoreCommand
from backend.setups.custom import create_setup
from simulation.spec import SetupSpec


class Command(StoreCommand):
    help = "Define a setup of your own. What you leave out is as in `small`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        for field in fields(SetupSpec):
            several = isinstance(field.default, tuple)
            parser.add_argument(
                f"--{field.name.replace('_', '-')}",
                type=str if several else type(field.default),
                nargs="+" if several else None,
                default=field.default,
                help="default: %(default)s",
            )
        parser.add_argument(
            "--light-table", type=Path, help=".npz with table, depth_um and radius_um"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        values = {field.name: options[field.name] for field in fields(SetupSpec)}
        setup = create_setup(options["name"], values, options["light_table"])
        self.stdout.write(
            f"Added {setup.name}. It is built on first use, or by `prepare --setup {setup.name}`."
        )
