from functools import partial
from typing import Any

from django.core.management import CommandParser

from backend.datasets.making import import_files
from backend.jobs.progress import Progress
from backend.management.base import StoreCommand
from backend.setups.models import DEFAULT_SETUP, SetupRow
from decoder.imports import AXES
from readers.contents import NamedFile


class Command(StoreCommand):
    help = "Store the thesis's two arrays, each shaped (N, 1, H, W), as a dataset."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("stimuli", type=NamedFile.at, help="stimuli.npy, in [0, 1]")
        parser.add_argument(
            "activity", type=NamedFile.at, help="artificial_cortical_act.npy, in Hz"
        )
        for part in ("stimuli", "activity"):
            parser.add_argument(f"--{part}-variable", help="if that file has several")
        parser.add_argument("--units", choices=("hz", "arbitrary"), help="of the activity")
        parser.add_argument("--peak-rate-hz", type=float, help="rescale the activity to this peak")
        parser.add_argument("--setup", default=DEFAULT_SETUP, help="where it is filed")
        parser.add_argument(
            "--axes", choices=AXES, default=AXES[0], help="of the stimuli; the maps follow them"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        dataset = import_files(
            SetupRow.named(options["setup"]),
            options["name"],
            None,
            options,
            partial(Progress(), "Importing"),
        )
        said = f"Dataset {dataset.name} (id {dataset.pk}) has {dataset.pairs} pairs."
        self.stdout.write(" ".join([said, *dataset.notes]))
