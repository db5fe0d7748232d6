from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandParser

from backend.jobs.progress import Progress
from backend.management.base import StoreCommand, output_file
from backend.setups import runtime
from backend.setups.building import ensure_built
from backend.setups.models import DEFAULT_SETUP, SetupRow
from readers.formats.numpy_files import read_array
from simulation.light import Light
from simulation.prosthesis.meter import power_in_words


class Command(StoreCommand):
    help = "Write a pattern's emitted power, heat and warming, and its flux at each L23E cell."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "pattern", type=Path, help=".npy in [0, 1]: (row, column) or (colour, row, column)"
        )
        parser.add_argument("--setup", default=DEFAULT_SETUP)
        parser.add_argument("--out", type=Path, required=True, help="the .npz to write")

    def handle(self, *args: Any, **options: Any) -> None:
        setup, pattern = SetupRow.named(options["setup"]), read_array(options["pattern"])
        Light.held(pattern, setup.spec)
        with output_file(options["out"]) as file:
            ensure_built(setup, Progress())
            report = runtime.model(setup).meter.report(pattern)
            np.savez(file, allow_pickle=False, **report)
        self.stdout.write(power_in_words(report, setup.spec))
