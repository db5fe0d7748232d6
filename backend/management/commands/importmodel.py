from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from backend.jobs.progress import Progress
from backend.management.base import StoreCommand
from backend.management.setup_options import add_settings, given_settings
from backend.setups.custom import check_free, store_imported
from simulation.mozaik.importing import ModelSource, import_model
from simulation.spec import GROWTH, PRESETS, SetupSpec

#: So that Mozaik can check what is found on its own model.
_MOZAIKS = asdict(PRESETS["small"])


class Command(StoreCommand):
    help = "Build a Mozaik model, and store it as a setup. Its code runs, so you must trust it."

    def add_arguments(self, parser: CommandParser) -> None:
        excitatory, inhibitory = ModelSource.lightable
        parser.add_argument("name")
        parser.add_argument("folder", type=Path, help="the model's, as Mozaik runs it")
        parser.add_argument(
            "--parameters", default=ModelSource.parameters, help="default: %(default)s"
        )
        parser.add_argument(
            "--set",
            nargs=2,
            action="append",
            default=[],
            metavar=("KEY", "VALUE"),
            help="change a parameter, as on Mozaik's command line",
        )
        parser.add_argument("--model-class", default="", help="module:Class; default: model.py's")
        parser.add_argument("--light-table", default="", help="default: light_scattering*.pickle")
        parser.add_argument("--excitatory-sheet", default=excitatory, help="L23E: %(default)s")
        parser.add_argument("--inhibitory-sheet", default=inhibitory, help="L23I: %(default)s")
        parser.add_argument("--log", type=Path, help="a file to add Mozaik's output to")
        add_settings(parser, without=GROWTH)

    def handle(self, *args: Any, **options: Any) -> None:
        name, spec = options["name"], SetupSpec.from_dict(_MOZAIKS | given_settings(options))
        source = ModelSource(
            options["folder"],
            options["parameters"],
            dict(options["set"]),
            options["model_class"],
            options["light_table"],
            (options["excitatory_sheet"], options["inhibitory_sheet"]),
        )
        check_free(name)
        Progress()("Building the model in Mozaik", 0)
        model = import_model(source, spec, options["log"])
        store_imported(name, model, source.folder.resolve().name)
        self.stdout.write(
            f"Added {name}, with {model.cortex.cell_count:,} cells and {len(model.cortex.slots):,} "
            f"synapses. Fit its decoders with `prepare --setup {name}`, or on the Setups page."
        )
