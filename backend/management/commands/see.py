from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandError, CommandParser

from backend.jobs.progress import Progress
from backend.management.base import StoreCommand, add_trial_options, output_file
from backend.setups import runtime
from backend.setups.building import ensure_built
from backend.setups.models import SetupRow
from readers.formats.numpy_files import read_stack
from simulation.memory import require_memory
from simulation.vision.eye import Eye
from simulation.vision.films import Film, Grating, check_pictures

_OF_GRATINGS = ("cycles_per_degree", "drift_hz", "contrast")


class Command(StoreCommand):
    help = "Write rates_hz under natural vision, shaped (picture, trial, row, column)."

    def add_arguments(self, parser: CommandParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("pictures", type=Path, nargs="?", help=".npy in [0, 1]; 0.5 is grey")
        what.add_argument(
            "--gratings", type=float, nargs="+", metavar="DEGREES", help="drifting; 0 is horizontal"
        )
        parser.add_argument("--frame-ms", type=float, help="show the pictures as one film")
        parser.add_argument("--duration-ms", type=int, help="of a grating; default: one trial's")
        for name in _OF_GRATINGS:
            about = f"of the gratings; default: {getattr(Grating, name):g}"
            parser.add_argument(f"--{name.replace('_', '-')}", type=float, help=about)
        add_trial_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        setup, trials, report = SetupRow.named(options["setup"]), options["trials"], Progress()
        others = ("frame_ms",) if options["gratings"] else ("duration_ms", *_OF_GRATINGS)
        if stray := [name for name in others if options[name] is not None]:
            raise CommandError(f"--{stray[0].replace('_', '-')} does not apply to what is shown.")
        shown: Any = options["gratings"] or check_pictures(read_stack(options["pictures"]))
        require_memory(4 * len(shown) * trials * setup.spec.map_bins**2, "The result")
        with output_file(options["out"]) as file:
            ensure_built(setup, report)
            see = _gratings if options["gratings"] else _pictures
            np.savez(
                file, rates_hz=see(runtime.eye(setup), shown, options, partial(report, "Seeing"))
            )


def _gratings(
    eye: Eye, angles: list[float], options: dict[str, Any], progress: Callable[[float], None]
) -> np.ndarray:
    given = {name: options[name] for name in _OF_GRATINGS if options[name] is not None}
    duration_ms, trials = options["duration_ms"], options["trials"]
    films = (eye.grating(Grating(angle, **given), duration_ms) for angle in angles)
    watched = eye.watch(films, trials, seed=options["seed"])
    return eye.setup.stack_maps(watched, len(angles), trials, progress, duration_ms)


def _pictures(
    eye: Eye, pictures: np.ndarray, options: dict[str, Any], progress: Callable[[float], None]
) -> np.ndarray:
    if options["frame_ms"] is None:
        return eye.rates_hz(pictures, options["trials"], seed=options["seed"], progress=progress)
    film = Film.covering(pictures, options["frame_ms"], eye.field_deg)
    return eye.engine.play(
        None, options["trials"], seed=options["seed"], film=film, progress=progress
    )
