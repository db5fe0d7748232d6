from typing import Any

from django.core.management import CommandParser

from backend.jobs.resuming import run_here
from backend.management.vision import WorkCommand, given
from backend.vision.models import PathwayRow
from backend.vision.pathways import STANDARD, create_pathway
from encoder.presets import SCENES


class Command(WorkCommand):
    help = "Fit a readout for every cell of the map, and a reader of maps."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", nargs="?", default=STANDARD)
        super().add_arguments(parser)
        parser.add_argument("--encoder", help="default: the standard one, made if need be")
        parser.add_argument("--scenes", type=int, help=f"default: {SCENES}")

    def handle(self, *args: Any, **options: Any) -> None:
        pathway = self.begin(
            PathwayRow, create_pathway, options, given(options, "encoder", "scenes")
        )
        for row in (*pathway.encoder.used, pathway.encoder, pathway):
            run_here(row)
        self.stdout.write(f"Pathway {pathway} (id {pathway.pk}) is ready.")
