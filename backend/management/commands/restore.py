from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from backend.jobs.progress import Progress
from backend.management.base import StoreCommand
from backend.upkeep.backups import restore
from backend.upkeep.inventory import complaint


class Command(StoreCommand):
    help = "Put a backup into an empty home and database, of either kind."
    upgrades = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="one that `backup` made")

    def handle(self, *args: Any, **options: Any) -> None:
        if holes := restore(options["folder"], Progress()):
            raise CommandError(complaint(holes, f"The rest is restored in {settings.HOME}, but"))
        self.stdout.write(f"The lab is restored in {settings.HOME}.")
