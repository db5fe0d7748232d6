import shlex
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandError, CommandParser

from backend.management.base import StoreCommand, output_file
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.targets.choices import ChoicesSerializer
from readers.choices import Choices, Option, QuestionError
from readers.contents import NamedFile
from readers.reading import Upload, own_values, read_upload
from simulation.spec import PRESETS

#: These say how values become a target, so they have no bearing on a file's own.
_OF_A_TARGET = ("units", "peak_rate_hz", "negatives", "missing", "pixel_um", "x_um", "y_um")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _way(option: Option) -> str:
    flags = (
        f"{_flag(name)} {shlex.quote(str(value))}" for name, value in option["choices"].items()
    )
    return f"  {' '.join(flags)}: {option['label']}"


def _files(paths: list[Path]) -> list[NamedFile]:
    """A folder stands for its files."""
    found = [f for p in paths for f in (sorted(p.glob("[!.]*.*")) if p.is_dir() else [p])]
    if not found:
        raise CommandError(f"{paths[0]} holds no files.")
    return [*map(NamedFile.at, found)]


def _as_target(upload: Upload) -> tuple[np.ndarray, list[str]]:
    if (outcome := read_upload(upload)).values is None:
        raise QuestionError(outcome.problem, outcome.options)
    inside = True if outcome.region is None else outcome.region
    return np.where(inside, outcome.values, np.float32(np.nan))[None], outcome.reading.notes


class Command(StoreCommand):
    help = (
        "Write maps, shaped (map, row, column): a file's own values, as the upload form reads them."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", type=Path, nargs="+", help="one, or NEST's, or Kilosort's folder"
        )
        parser.add_argument("--out", type=Path, required=True, help="the .npz to write")
        parser.add_argument(
            "--positions", type=NamedFile.at, help="of cells: a table, or SONATA's nodes"
        )
        parser.add_argument("--setup", default=DEFAULT_SETUP, help="whose bins cells fall in")
        parser.add_argument(
            "--target",
            action="store_true",
            help="write the map that an upload would store, as a choice of units or place does",
        )
        for name, field in ChoicesSerializer().fields.items():
            parser.add_argument(
                _flag(name), choices=getattr(field, "choices", None), help=str(field.help_text)
            )

    def handle(self, *args: Any, **options: Any) -> None:
        form = ChoicesSerializer(data={name: options[name] for name in vars(Choices())})
        if not form.is_valid():
            raise CommandError(" ".join(f"{name}: {said[0]}" for name, said in form.errors.items()))
        spec = PRESETS.get(options["setup"]) or SetupRow.named(options["setup"]).spec
        upload = Upload(
            _files(options["file"]), spec, Choices(**form.validated_data), options["positions"]
        )
        is_target = options["target"] or any(options[name] for name in _OF_A_TARGET)
        try:
            maps, notes = _as_target(upload) if is_target else own_values(upload)
        except QuestionError as error:
            raise CommandError("\n".join([str(error), *map(_way, error.options[:12])])) from error
        for note in notes:
            self.stderr.write(note, style_func=str)
        with output_file(options["out"]) as out:
            np.savez(out, maps=maps)
