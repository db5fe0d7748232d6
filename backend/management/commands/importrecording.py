from typing import Any

from django.core.management import CommandParser

from backend.management.base import StoreCommand
from backend.management.vision import given
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.vision.recordings import import_recording
from encoder.imports import Description
from readers.contents import NamedFile

_FILES = ("frames", "counts", "electrodes")
_GIVEN = (*_FILES, *(f"{part}_variable" for part in _FILES), *vars(Description()))


class Command(StoreCommand):
    help = "Store stimulus frames and spike counts as a recording."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "frames", type=NamedFile.at, help="(frame, row, column), or (frame, bar)"
        )
        parser.add_argument("counts", type=NamedFile.at, help="(frame, cell), or spike times")
        parser.add_argument("--electrodes", type=NamedFile.at, help="a number for each cell")
        for part in _FILES:
            parser.add_argument(f"--{part}-variable", help="if that file has several")
        parser.add_argument("--setup", default=DEFAULT_SETUP, help="where it is filed")
        parser.add_argument("--frame-ms", type=float, help=f"default: {Description.frame_ms:.4g}")
        parser.add_argument("--trial-frames", type=int, help=f"default: {Description.trial_frames}")
        parser.add_argument("--pixel-deg", type=float, help="default: unknown")
        parser.add_argument("--primate", action="store_true", help="label M and P filters")

    def handle(self, *args: Any, **options: Any) -> None:
        setup = SetupRow.named(options["setup"])
        recording = import_recording(setup, options["name"], None, **given(options, *_GIVEN))
        said = f"Recording {recording} (id {recording.pk}) is stored."
        self.stdout.write(" ".join([said, *recording.notes]))
