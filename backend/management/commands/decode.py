from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandParser

from backend.decoders import loaded
from backend.fitting.preparation import prepared_decoder
from backend.jobs.progress import Progress
from backend.management.base import StoreCommand, output_file
from backend.setups.models import DEFAULT_SETUP, SetupRow
from decoder.kinds import DEFAULT_KIND, PREPARED
from decoder.limits import Limits
from decoder.target_kinds import TARGET_KINDS
from readers.formats.numpy_files import read_array
from simulation.spec import MAX_WARMING_C


class Command(StoreCommand):
    help = "Write the LED pattern for one target map, or the patterns for a stack."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("targets", type=Path, help=".npy in Hz, on the setup's grid")
        parser.add_argument("--setup", default=DEFAULT_SETUP)
        parser.add_argument(
            "--decoder",
            default=DEFAULT_KIND,
            help=f"{', '.join(PREPARED)}, or a stored decoder's name or id",
        )
        parser.add_argument("--target-kind", choices=TARGET_KINDS, help="default: as each looks")
        parser.add_argument("--max-mean-drive", type=float, default=1.0, help="from 0 to 1")
        parser.add_argument(
            "--max-warming-c", type=float, help=f"default: {MAX_WARMING_C:g} under physical light"
        )
        parser.add_argument("--dead-leds", type=Path, help=".npy, true for each dead LED")
        parser.add_argument("--region", type=Path, help=".npy, true for each bin that matters")
        parser.add_argument("--out", type=Path, required=True, help="the .npy to write")

    def handle(self, *args: Any, **options: Any) -> None:
        setup = SetupRow.named(options["setup"])
        targets_hz = setup.spec.check_targets(read_array(options["targets"]))
        dead_leds, region = (options[n] and read_array(options[n]) for n in ("dead_leds", "region"))
        limits = Limits(options["max_mean_drive"], dead_leds, region, options["max_warming_c"])
        limits.check(setup.spec)
        with output_file(options["out"]) as file:
            decoder = prepared_decoder(setup, options["decoder"], Progress())
            patterns = loaded.decoder(decoder).decode(targets_hz, limits, options["target_kind"])
            np.save(file, patterns)
