from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from backend.management.base import StoreCommand
from simulation.mozaik.doctor import examine


class Command(StoreCommand):
    help = (
        "Run a tiny experiment in the Mozaik of $OPTOSCRIBE_MOZAIK_PYTHON, and say what is wrong."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--log", type=Path, help="a file to add Mozaik's output to")

    def handle(self, *args: Any, **options: Any) -> None:
        versions = ", ".join(
            f"{name} {version}" for name, version in examine(options["log"]).items()
        )
        self.stdout.write(f"Mozaik works, and its photocurrents are ours. It has {versions}.")
