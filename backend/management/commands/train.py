from typing import Any

from django.core.management import CommandError, CommandParser

from backend.decoders.models import Training
from backend.decoders.submission import DEVICES, SETTINGS, submit_training
from backend.jobs.resuming import run_here, stopped
from backend.management.base import StoreCommand
from backend.setups.models import DEFAULT_SETUP, SetupRow
from decoder.kinds import TRAINABLE


class Command(StoreCommand):
    help = "Train a decoder. What you leave out is as in the preset of its kind."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--setup", default=DEFAULT_SETUP)
        parser.add_argument("--kind", choices=TRAINABLE)
        parser.add_argument("--datasets", nargs="+", help="names or ids")
        parser.add_argument("--device", choices=DEVICES, help="default: a GPU if there is one")
        for name, (_, number, *_) in SETTINGS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", type=number)
        parser.add_argument("--resume", action="store_true", help="go on from its checkpoint")

    def handle(self, *args: Any, **options: Any) -> None:
        setup, name = SetupRow.named(options["setup"]), options["name"]
        given, changes = (
            {key: options[key] for key in keys if options[key] is not None}
            for keys in (("kind", "datasets", "device"), SETTINGS)
        )
        if options["resume"]:
            training = stopped(
                Training.objects.filter(setup=setup, deleted=None), name, given | changes
            )
        elif options["kind"] and options["datasets"]:
            training = submit_training(setup, name, None, settings=changes, **given)
        else:
            raise CommandError("Give --kind and --datasets, or --resume.")
        run_here(training)
        decoder = setup.decoders.get(name=name)
        self.stdout.write(f"Decoder {name} (id {decoder.pk}) is ready.")
        for split, scores in decoder.record["scores"].items():
            listed = ", ".join(f"{score} {value:.4g}" for score, value in scores.items())
            self.stdout.write(f"On the {split} split: {listed}")
