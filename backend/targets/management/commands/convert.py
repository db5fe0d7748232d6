from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandError, CommandParser

from backend.commands import StoreCommand, output_file
from backend.setups.models import DEFAULT_SETUP, Setup
from backend.targets.choices import Choices
from backend.targets.readers import NamedFile
from backend.targets.reading import Upload, own_values
from backend.targets.serializers import ChoicesSerializer
from simulation.spec import PRESETS

_OF_ARRAYS = ("variable", "labels", "axes", "origin")
_OF_SPIKES = ("population", "time_unit", "position_unit", "start_ms", "duration_ms")


class Command(StoreCommand):
    help = (
        "Write maps, shaped (map, row, column): a file's own values, as the upload form reads them."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--out", type=Path, required=True, help="the .npz to write")
        parser.add_argument("--positions", type=Path, help="for spikes: a table of id, x and y")
        parser.add_argument("--setup", default=DEFAULT_SETUP, help="whose bins spikes fall in")
        fields = ChoicesSerializer().fields
        for name in (*_OF_ARRAYS, *_OF_SPIKES):
            choices, about = getattr(fields[name], "choices", None), str(fields[name].help_text)
            parser.add_argument(f"--{name.replace('_', '-')}", choices=choices, help=about)

    def handle(self, *args: Any, **options: Any) -> None:
        form = ChoicesSerializer(data={name: options[name] for name in (*_OF_ARRAYS, *_OF_SPIKES)})
        if not form.is_valid():
            raise CommandError(" ".join(f"{name}: {said[0]}" for name, said in form.errors.items()))
        file, positions = (
            path and NamedFile(path, path.name) for path in (options["file"], options["positions"])
        )
        name = options["setup"]
        spec = PRESETS.get(name) or Setup.named(name).spec
        maps, notes = own_values(Upload(file, spec, Choices(**form.validated_data), positions))
        for note in notes:
            self.stderr.write(note, style_func=str)
        with output_file(options["out"]) as out:
            np.savez(out, maps=maps)
