from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError, CommandParser

from backend.management.base import StoreCommand
from backend.mozaik.datastores import store_as_dataset, store_as_targets
from backend.setups.models import DEFAULT_SETUP, SetupRow
from simulation.mozaik.datastores import read_datastore
from simulation.mozaik.models import SHEETS
from simulation.spec import MAPPED


class Command(StoreCommand):
    help = "Store a Mozaik datastore's optogenetic trials. It is unpickled, so you must trust it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="of the dataset, or what the targets' names start with")
        parser.add_argument("folder", type=Path)
        parser.add_argument("--setup", default=DEFAULT_SETUP, help="whose grids to use")
        parser.add_argument("--targets", metavar="USER", help="make that user's targets instead")
        parser.add_argument("--sheet", default=SHEETS[MAPPED], help="default: %(default)s")
        parser.add_argument(
            "--recorded-only", action="store_true", help="accept maps that lack unrecorded cells"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        setup, name, user = SetupRow.named(options["setup"]), options["name"], options["targets"]
        trials = read_datastore(
            options["folder"],
            options["sheet"],
            setup.spec,
            patterns=user is None,
            recorded_only=options["recorded_only"],
        )
        if user is None:
            dataset = store_as_dataset(setup, name, trials)
            self.stdout.write(f"Dataset {name} (id {dataset.pk}) has {dataset.pairs} pairs.")
        elif owner := User.objects.filter(username=user).first():
            ids = [target.pk for target in store_as_targets(setup, name, owner, trials)]
            self.stdout.write(f"Added {len(ids)} targets, with the ids {ids[0]} to {ids[-1]}.")
        else:
            raise CommandError(f"There is no user named {user}.")
