from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from backend.jobs.progress import Progress
from backend.management.base import StoreCommand
from backend.upkeep.backups import back_up
from backend.upkeep.inventory import complaint


class Command(StoreCommand):
    help = "Copy everything that is stored, as it is at one moment. The site may go on running."
    upgrades = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="a new one; it appears only when it is whole")

    def handle(self, *args: Any, **options: Any) -> None:
        if holes := back_up(options["folder"], Progress()):
            raise CommandError(
                complaint(holes, f"The rest is backed up in {options['folder']}, but")
            )
        self.stdout.write(f"The backup is in {options['folder']}.")
