"""An experiment's arrays, for download. What has not been computed yet is NaN."""

from collections.abc import Callable
from typing import Any

import numpy as np
from django.shortcuts import get_object_or_404

from backend import responses
from backend.errors import NotReadyError
from backend.experiments.models import DECODED, Entry, Experiment, Recording
from backend.setups import runtime


def _targets_hz(experiment: Experiment) -> np.ndarray:
    return np.array([entry.target.masked_hz() for entry in experiment.entries.all()])


def _patterns(experiment: Experiment) -> np.ndarray:
    missing = np.full(experiment.setup.spec.leds.shape, np.nan, np.float32)
    entries = experiment.entries.select_related("pattern")
    return np.array(
        [entry.pattern.array("pattern") if entry.pattern else missing for entry in entries]
    )


def _rates_hz(experiment: Experiment) -> np.ndarray:
    shape = (experiment.entries.count(), experiment.trials, *experiment.setup.spec.grid.shape)
    rates_hz = np.full(shape, np.nan, np.float32)
    trials = Recording.objects.filter(entry__experiment=experiment, condition=DECODED)
    for recording in trials.select_related("entry"):
        rates_hz[recording.entry.index, recording.number] = recording.array("rates_hz")[0]
    return rates_hz


ARRAYS: dict[str, Callable[[Experiment], np.ndarray]] = {
    "targets_hz": _targets_hz,
    "patterns": _patterns,
    "rates_hz": _rates_hz,
}


def mozaik_images(experiment: Experiment) -> bytes:
    from simulation.mozaik.images import image_archive

    if np.isnan(patterns := _patterns(experiment)).any():
        raise NotReadyError("The experiment's patterns are not decoded yet.")
    return image_archive(runtime.model(experiment.setup), list(patterns))


def entry_at(experiment: Experiment, index: int) -> Entry:
    return get_object_or_404(experiment.entries.select_related("target", "pattern"), index=index)


def trial_maps_hz(entry: Entry, most: int | None = None) -> list[np.ndarray]:
    trials = entry.recordings.filter(condition=DECODED).order_by("number")[:most]
    return [recording.array("rates_hz")[0] for recording in trials]


def mean_map(entry: Entry) -> dict[str, Any] | None:
    if not (maps_hz := trial_maps_hz(entry)):
        return None
    grid = entry.experiment.setup.spec.grid
    return {"trials": len(maps_hz), **responses.map_fields(np.mean(maps_hz, 0), grid)}


def gallery_panels(experiment: Experiment) -> list[np.ndarray]:
    """The first target, its pattern, and the mean map of up to five trials, as pictures."""
    entry = entry_at(experiment, 0)
    target_hz, trials = entry.target.array("rates_hz"), trial_maps_hz(entry, 5)
    target, evoked = responses.paint_rates([target_hz, np.mean(trials or [0 * target_hz], 0)])
    pattern = entry.pattern.array("pattern") if entry.pattern else 0 * target_hz
    return [target, (255 * pattern).astype(np.uint8), evoked]
