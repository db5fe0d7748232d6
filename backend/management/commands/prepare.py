from typing import Any

from django.core.management import CommandParser

from backend.jobs.progress import Progress
from backend.management.base import StoreCommand
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.upkeep.mending import prepare_and_mend


class Command(StoreCommand):
    help = "Build a setup's cortex and fit its decoders, and make again what is damaged."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--setup", default=DEFAULT_SETUP)
        parser.add_argument(
            "--full", action="store_true", help="go on to the decoders of the benchmark"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        setup = SetupRow.named(options["setup"])
        prepare_and_mend(setup, Progress(), self.stdout.write, full=options["full"])
        decoders = ", ".join(f"{d.name} (id {d.pk})" for d in setup.decoders.kept())
        self.stdout.write(f"Setup {setup.name} is ready. Decoders: {decoders}.")
