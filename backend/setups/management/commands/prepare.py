from typing import Any

from django.core.management import CommandParser

from backend.commands import Progress, StoreCommand
from backend.setups.models import DEFAULT_SETUP, Setup
from backend.upkeep.mending import prepare_and_mend


class Command(StoreCommand):
    help = "Build a setup's cortex and fit its decoders, and make again what is damaged."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--setup", default=DEFAULT_SETUP)
        parser.add_argument(
            "--full", action="store_true", help="go on to the decoders of the benchmark"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        setup = Setup.named(options["setup"])
        prepare_and_mend(setup, Progress(), self.stdout.write, full=options["full"])
        decoders = ", ".join(f"{d.name} (id {d.pk})" for d in setup.kept_decoders)
        self.stdout.write(f"Setup {setup.name} is ready. Decoders: {decoders}.")
