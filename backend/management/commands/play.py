from functools import partial
from typing import Any

import numpy as np
from django.core.management import CommandParser

from backend.jobs.progress import Progress
from backend.management.base import StoreCommand, add_trial_options, output_file
from backend.setups import runtime
from backend.setups.building import ensure_built
from backend.setups.models import SetupRow
from readers.choices import Choices
from readers.contents import NamedFile
from readers.drives import read_drives
from readers.reading import Upload
from simulation.engines.registry import DEFAULT_ENGINE, find_engine
from simulation.light import Timing
from simulation.prosthesis.meter import power_in_words


class Command(StoreCommand):
    help = "Write rates_hz, shaped (frame, trial, row, column), for a film or a pulse train."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "light", type=NamedFile.at, help="(frame, row, column) or one pattern, in [0, 1]"
        )
        parser.add_argument("--frame-ms", type=float, help="of the film, and of rates_hz")
        parser.add_argument("--duration-ms", type=int, help="for how long one pattern is shown")
        parser.add_argument("--pulse-hz", type=float, help="the rate of a pulse train")
        parser.add_argument("--pulse-ms", type=int, help="the width of its pulses")
        parser.add_argument("--engine", default=DEFAULT_ENGINE)
        add_trial_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        setup, report = SetupRow.named(options["setup"]), Progress()
        drives, notes = read_drives(Upload([options["light"]], setup.spec, Choices()))
        light = Timing(**{name: options[name] for name in vars(Timing())}).light(drives, setup.spec)
        find_engine(options["engine"]).require(setup.spec, is_flash=light.is_flash(setup.spec))
        for note in notes:
            self.stderr.write(note, style_func=str)
        with output_file(options["out"]) as file:
            ensure_built(setup, report)
            rates_hz = runtime.engine(setup, options["engine"], in_bulk=True).play(
                light,
                options["trials"],
                seed=options["seed"],
                frame_ms=options["frame_ms"],
                progress=partial(report, "Playing"),
            )
            power: dict[str, Any] = runtime.model(setup).meter.power(light)
            np.savez(file, rates_hz=rates_hz, convention=setup.spec.convention, **power)
        if setup.spec.overheats(power):
            self.stderr.write(power_in_words(power, setup.spec), style_func=str)
