from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from backend.backups.folders import restore
from backend.commands import Progress, StoreCommand


class Command(StoreCommand):
    help = "Put a backup into an empty home and database, of either kind."
    needs_matching_home = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="one that `backup` made")

    def handle(self, *args: Any, **options: Any) -> None:
        restore(options["folder"], Progress())
        self.stdout.write(f"The lab is restored in {settings.HOME}.")
