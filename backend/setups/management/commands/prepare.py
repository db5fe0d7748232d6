from typing import Any

from django.core.management import CommandParser

from backend.commands import Progress, StoreCommand
from backend.setups.models import DEFAULT_SETUP, Setup
from backend.setups.preparation import prepare


class Command(StoreCommand):
    help = "Build a setup's cortex and fit its decoders. What is done already is skipped."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--setup", default=DEFAULT_SETUP)
        parser.add_argument(
            "--full", action="store_true", help="go on to the decoders of the benchmark"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        setup = Setup.named(options["setup"])
        prepare(setup, Progress(), full=options["full"])
        decoders = ", ".join(f"{d.name} (id {d.pk})" for d in setup.decoders.order_by("pk"))
        self.stdout.write(f"Setup {setup.name} is ready. Decoders: {decoders}.")
