from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandParser

from backend.commands import StoreCommand, output_file
from backend.targets.readers import read_maps


class Command(StoreCommand):
    help = (
        "Write maps, shaped (map, row, column): a file's own values, as the upload form reads them."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--out", type=Path, required=True, help="the .npz to write")

    def handle(self, *args: Any, **options: Any) -> None:
        contents = read_maps(options["file"], options["file"].name)
        for note in contents.notes:
            self.stderr.write(note, style_func=str)
        with output_file(options["out"]) as file:
            np.savez(file, maps=contents.maps)
