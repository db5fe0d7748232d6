from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from backend.datasets.making import DEFAULT_PATTERNS, create_dataset
from backend.datasets.models import Dataset
from backend.jobs.resuming import run_here, stopped
from backend.management.base import StoreCommand
from backend.setups.models import DEFAULT_SETUP, SetupRow
from readers.contents import NamedFile
from simulation.errors import InputError
from simulation.pictures import GENERATORS

_IN_FOLDERS = (".png", ".jpg", ".jpeg", ".webp")
_RECIPE = ("pictures", "generators", "patterns", "trials", "seed")


def _files(paths: list[Path]) -> list[NamedFile]:
    found = []
    for path in paths:
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in _IN_FOLDERS and not file.name.startswith(".")
        ]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no PNG, JPEG or WebP pictures.")
        found += inside or [path]
    return [NamedFile(file, str(file)) for file in found]


class Command(StoreCommand):
    help = "Simulate pairs of a pattern and its map. With --resume, go on with a stopped dataset."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--setup", default=DEFAULT_SETUP)
        parser.add_argument("--pictures", type=Path, nargs="+", help="files, or folders of them")
        parser.add_argument("--generators", nargs="+", choices=GENERATORS, help="default: all")
        parser.add_argument(
            "--patterns", type=int, help=f"default: one per picture, or {DEFAULT_PATTERNS}"
        )
        parser.add_argument("--trials", type=int, help="of each pattern; default: 1")
        parser.add_argument("--seed", type=int, help="default: 0")
        parser.add_argument("--resume", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        setup, name = SetupRow.named(options["setup"]), options["name"]
        given = {key: options[key] for key in _RECIPE if options[key] is not None}
        if options["resume"]:
            dataset = stopped(Dataset.objects.filter(setup=setup, deleted=None), name, given)
        else:
            given["pictures"] = _files(given.get("pictures", []))
            dataset = create_dataset(setup, name, None, **given)
        run_here(dataset)
        self.stdout.write(f"Dataset {name} (id {dataset.pk}) has {dataset.pairs} pairs.")
