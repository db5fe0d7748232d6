from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from backend.management.base import StoreCommand
from backend.management.setup_options import add_settings, given_settings
from backend.setups.custom import create_setup, read_light_table


class Command(StoreCommand):
    help = "Define a setup of your own. What you leave out is as in the one that it is like."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--like",
            metavar="SETUP",
            help="share its cortex and settings; with another array, the light becomes physical",
        )
        add_settings(parser)
        parser.add_argument(
            "--light-table", type=Path, help=".npz with table, depth_um and radius_um"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        light = options["light_table"] and read_light_table(options["light_table"])
        setup = create_setup(options["name"], given_settings(options), light, like=options["like"])
        for warning in setup.spec.warnings:
            self.stderr.write(warning, style_func=str)
        self.stdout.write(
            f"Added {setup.name}, under {setup.spec.convention}. It is built on first use, or by "
            f"`prepare --setup {setup.name}`."
        )
