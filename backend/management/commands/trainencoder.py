from argparse import BooleanOptionalAction
from dataclasses import fields
from typing import Any

from django.core.management import CommandError, CommandParser

from backend.decoders.submission import DEVICES, SETTINGS
from backend.jobs.resuming import run_here
from backend.management.vision import WorkCommand, given
from backend.vision.encoders import create_encoder
from backend.vision.models import EncoderRow
from encoder.presets import PRESETS
from learning.settings import Settings

_SETTINGS = [field.name for field in fields(Settings)]
_GIVEN = ("recordings", "preset", "rectify_oriented", "eye_rounds", "baselines", "device")


class Command(WorkCommand):
    help = "Train an encoder. What you leave out is as in its preset."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        super().add_arguments(parser)
        parser.add_argument("--recordings", nargs="+", help="names or ids; they share one core")
        parser.add_argument("--preset", choices=PRESETS, help="default: laptop")
        parser.add_argument("--eye-rounds", type=int, help="of tracking the eye; default: none")
        parser.add_argument("--baselines", action=BooleanOptionalAction, help="LN and GQM")
        parser.add_argument("--rectify-oriented", action=BooleanOptionalAction)
        parser.add_argument("--device", choices=DEVICES, help="default: a GPU if there is one")
        for name in _SETTINGS:
            parser.add_argument(f"--{name.replace('_', '-')}", type=SETTINGS[name][1])

    def handle(self, *args: Any, **options: Any) -> None:
        if not (options["recordings"] or options["resume"]):
            raise CommandError("Give --recordings, or --resume.")
        chosen, changes = given(options, *_GIVEN), given(options, *_SETTINGS)
        chosen |= {"settings": changes} if changes else {}
        encoder = self.begin(EncoderRow, create_encoder, options, chosen)
        for row in (*encoder.used, encoder):
            run_here(row)
        encoder.refresh_from_db()
        self.stdout.write(f"Encoder {encoder} (id {encoder.pk}) is ready.")
        for model, gain in (encoder.gains or {}).items():
            if gain is not None:
                self.stdout.write(f"{model}: {gain:.3f} nats per spike on the test trials")
