"""An experiment's arrays, for download. What is not computed yet, or is damaged, is NaN."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from django.shortcuts import get_object_or_404

from backend.errors import NotReadyError
from backend.experiments.models import DECODED, Entry, Experiment, Result
from backend.setups import runtime
from backend.web import places, responses
from simulation.engines.registry import ENGINES
from simulation.errors import DamagedError


def _targets_hz(experiment: Experiment) -> np.ndarray:
    entries = list(experiment.entries.all())
    maps_hz = np.full((len(entries), *experiment.setup.spec.grid.shape), np.nan, np.float32)
    for entry in entries:
        with suppress(DamagedError):
            maps_hz[entry.index] = entry.target.masked_hz() if entry.target else np.nan
    return maps_hz


def _patterns(experiment: Experiment) -> np.ndarray:
    entries = list(experiment.entries.select_related("pattern"))
    patterns = np.full((len(entries), *experiment.setup.spec.leds.shape), np.nan, np.float32)
    for entry in entries:
        with suppress(DamagedError):
            patterns[entry.index] = entry.pattern.array("pattern") if entry.pattern else np.nan
    return patterns


def _rates_hz(experiment: Experiment) -> np.ndarray:
    shape = (experiment.entries.count(), experiment.trials, *experiment.setup.spec.grid.shape)
    own = Result.objects.filter(entry__experiment=experiment, condition=DECODED)
    trials = list(own.select_related("entry").defer("scores", "target_scores"))
    places.release_connection()
    rates_hz = np.full(shape, np.nan, np.float32)
    for result in trials:
        if arrays := result.salvage("rates_hz"):
            rates_hz[result.entry.index, result.number] = arrays["rates_hz"][0]
    return rates_hz


ARRAYS: dict[str, Callable[[Experiment], np.ndarray]] = {
    "targets_hz": _targets_hz,
    "patterns": _patterns,
    "rates_hz": _rates_hz,
}


def mozaik_images(experiment: Experiment) -> bytes:
    from simulation.mozaik.images import image_archive

    ENGINES["mozaik"].require(experiment.setup.spec, is_flash=experiment.is_flash)
    if np.isnan(patterns := _patterns(experiment)).any():
        raise NotReadyError("The experiment's patterns are not decoded yet, or are damaged.")
    return image_archive(runtime.model(experiment.setup), list(patterns))


def entry_at(experiment: Experiment, index: int) -> Entry:
    return get_object_or_404(experiment.entries.select_related("target", "pattern"), index=index)


def trial_maps_hz(entry: Entry, most: int | None = None) -> list[np.ndarray]:
    trials = entry.results.filter(condition=DECODED).order_by("number")[:most]
    return [arrays["rates_hz"][0] for each in trials if (arrays := each.salvage("rates_hz"))]


def mean_map(entry: Entry) -> dict[str, Any] | None:
    if not (maps_hz := trial_maps_hz(entry)):
        return None
    grid = entry.experiment.setup.spec.grid
    return {"trials": len(maps_hz), **responses.map_fields(np.mean(maps_hz, 0), grid)}


def gallery_panels(experiment: Experiment) -> list[np.ndarray]:
    """Any first target, its pattern, and the mean map of up to five trials, as pictures."""
    entry = entry_at(experiment, 0)
    blank, wanted_hz = np.zeros(experiment.setup.spec.grid.shape), []
    if entry.target:
        wanted_hz.append(entry.target.array("rates_hz"))
    evoked_hz = np.mean(trial_maps_hz(entry, 5) or [blank], 0)
    *target, evoked = responses.paint_rates([*wanted_hz, evoked_hz])
    pattern = entry.pattern.array("pattern") if entry.pattern else blank
    return [*target, (255 * pattern).astype(np.uint8), evoked]
