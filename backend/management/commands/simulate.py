from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandParser

from backend.jobs.progress import Progress
from backend.management.base import StoreCommand, add_trial_options, output_file
from backend.setups import runtime
from backend.setups.building import ensure_built
from backend.setups.models import SetupRow
from readers.formats.numpy_files import read_stack
from simulation.engines.registry import DEFAULT_ENGINE, find_engine
from simulation.memory import require_memory


class Command(StoreCommand):
    help = "Write rates_hz, shaped (pattern, trial, row, column), for one LED pattern or a stack."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("patterns", type=Path, help=".npy with values in [0, 1]")
        parser.add_argument("--engine", default=DEFAULT_ENGINE)
        add_trial_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        setup, trials, report = SetupRow.named(options["setup"]), options["trials"], Progress()
        find_engine(options["engine"]).require(setup.spec)
        patterns = setup.spec.check_patterns(read_stack(options["patterns"]))
        require_memory(4 * len(patterns) * trials * setup.spec.map_bins**2, "The result")
        with output_file(options["out"]) as file:
            ensure_built(setup, report)
            rates_hz = runtime.engine(setup, options["engine"], in_bulk=True).rates_hz(
                patterns,
                trials,
                seed=options["seed"],
                progress=lambda done: report("Simulating", done),
            )
            meter = runtime.model(setup).meter
            warming_c = np.array([meter.held_warming_c(each).max() for each in patterns])
            np.savez(file, rates_hz=rates_hz, warming_c=warming_c, convention=setup.spec.convention)
        if over := sum(setup.spec.overheats({"warming_c": each}) for each in warming_c):
            self.stderr.write(
                f"Held for good, {over} of the patterns would warm the cortex by over "
                f"{setup.spec.max_warming_c:g} °C, and by up to {warming_c.max():.2f} °C.",
                style_func=str,
            )
