from dataclasses import fields
from typing import Any

from django.core.management import CommandParser

from backend.jobs.resuming import run_here
from backend.management.vision import WorkCommand, given
from backend.vision.models import RecordingRow
from backend.vision.recordings import create_recording
from encoder.sessions import Session


class Command(WorkCommand):
    help = "Show clouds to the cortex, and record it with an electrode array."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        super().add_arguments(parser)
        for field in fields(Session):
            flag = f"--{field.name.replace('_', '-')}"
            parser.add_argument(flag, type=type(field.default), help=f"default: {field.default}")

    def handle(self, *args: Any, **options: Any) -> None:
        session = given(options, *(field.name for field in fields(Session)))
        run_here(recording := self.begin(RecordingRow, create_recording, options, session))
        self.stdout.write(f"Recording {recording} (id {recording.pk}) is ready.")
