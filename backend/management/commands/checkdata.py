from typing import Any

from django.conf import settings
from django.core.management import CommandError

from backend.jobs.progress import Progress
from backend.management.base import StoreCommand
from backend.storage import home
from backend.upkeep import rows
from backend.upkeep.inventory import complaint, find_holes


class Command(StoreCommand):
    help = "Name every stored file that is damaged or missing. It changes nothing."
    upgrades = False

    def handle(self, *args: Any, **options: Any) -> None:
        rows.require_sound()
        with home.lock(settings.HOME, "purge"), rows.as_now() as alias:
            holes = find_holes(alias, settings.HOME, Progress())
        if holes:
            raise CommandError(complaint(holes, "In this lab,"))
        self.stdout.write("Every stored file is whole.")
