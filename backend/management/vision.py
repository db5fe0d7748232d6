"""What the commands of natural vision share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandParser

from backend.jobs.resuming import stopped
from backend.management.base import StoreCommand, output_file
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.storage.keeping import KEPT
from backend.vision.models import PathwayRow, Work
from backend.vision.pathways import find_pathway
from readers.formats.numpy_files import read_array


def given(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if options[name] is not None}


class WorkCommand(StoreCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--setup", default=DEFAULT_SETUP)
        parser.add_argument("--resume", action="store_true", help="go on from what is stored")

    def begin[Made: Work](
        self,
        model: type[Made],
        create: Callable[..., Made],
        options: dict[str, Any],
        fields: dict[str, Any],
    ) -> Made:
        """A new row from `fields`, or with --resume the one of that name."""
        setup, name = SetupRow.named(options["setup"]), options["name"]
        if options["resume"]:
            return stopped(model._default_manager.filter(KEPT, setup=setup), name, fields)
        return create(setup, name, None, **fields)


class ThroughCommand(StoreCommand):
    """From one array or a stack to another, through a pathway."""

    about = ""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("array", type=Path, help=self.about)
        parser.add_argument("--setup", default=DEFAULT_SETUP)
        parser.add_argument("--pathway", help="default: the setup's own")
        parser.add_argument("--out", type=Path, required=True, help="the .npy to write")

    def through(self, pathway: PathwayRow, stack: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        array = read_array(options["array"])
        pathway = find_pathway(SetupRow.named(options["setup"]), options["pathway"])
        with output_file(options["out"]) as file:
            stack = self.through(pathway, array.reshape(-1, *array.shape[-2:]))
            np.save(file, stack if array.ndim == 3 else stack[0])
