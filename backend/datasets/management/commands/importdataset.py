from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from backend.commands import Progress, StoreCommand
from backend.datasets.making import import_dataset
from backend.setups.models import DEFAULT_SETUP, Setup
from backend.targets.formats.numpy_files import read_numbers
from decoder.imports import AXES


class Command(StoreCommand):
    help = "Store the thesis's two arrays, each shaped (N, 1, H, W), as a dataset."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("stimuli", type=Path, help="stimuli.npy, in [0, 1]")
        parser.add_argument("activity", type=Path, help="artificial_cortical_act.npy, in Hz")
        parser.add_argument("--setup", default=DEFAULT_SETUP, help="where it is filed")
        parser.add_argument(
            "--axes", choices=AXES, default=AXES[0], help="of the stimuli; the maps follow them"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        dataset = import_dataset(
            Setup.named(options["setup"]),
            options["name"],
            None,
            [partial(read_numbers, options[name]) for name in ("stimuli", "activity")],
            options["axes"],
            partial(Progress(), "Importing"),
        )
        said = f"Dataset {dataset.name} (id {dataset.pk}) has {dataset.pairs} pairs."
        self.stdout.write(" ".join([said, *dataset.notes]))
