"""An experiment's light and activity, frame by frame."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from rest_framework import serializers

from backend.errors import ConflictError, NotReadyError
from backend.experiments.models import DECODED, Entry, Experiment, Pattern, Result
from backend.experiments.own_light import USUAL_FRAME_MS
from backend.jobs.models import Status
from backend.setups import runtime
from backend.web import responses
from backend.web.schema import RowsField, Shape, floats
from simulation import storage
from simulation.cortex.model import STEPS_PER_MS
from simulation.errors import DamagedError
from simulation.frames import count_frames, frame_edges, hz_per_spike
from simulation.spec import SetupSpec

MOST_FRAMES_AT_ONCE = 25
_MOST_EXPORTED_BYTES = 2**30


class FilmSerializer(Shape):
    edges_ms = floats("Of all its frames.")
    ready = serializers.IntegerField(help_text="How many frames have activity so far.")
    trials = serializers.IntegerField(help_text="Those averaged. 0 while the first is running.")
    mean_drive = floats("Of every frame.")
    second_mean_drive = floats("The same, of a second colour. Empty, if it has none.")
    mean_rate_hz = floats("Of every frame that is ready.")
    top_hz = serializers.FloatField(help_text="A colour limit that suits the whole film.")
    top_drive = serializers.FloatField(help_text="The highest of any frame.")
    start = serializers.IntegerField()
    light = serializers.ListField(child=RowsField(), help_text="The mean drive in each frame.")
    second_light = serializers.ListField(child=RowsField(), allow_null=True)
    rates_hz = serializers.ListField(child=RowsField())
    difference_hz = serializers.ListField(child=RowsField(), allow_null=True)


def shown_edges(spec: SetupSpec, pattern: Pattern) -> np.ndarray:
    """In steps."""
    if pattern.own and not pattern.is_flash:
        return frame_edges(pattern.own["duration_ms"], pattern.own["shown_frame_ms"])
    return frame_edges(spec.trial_ms, USUAL_FRAME_MS)


def _live_path(experiment: Experiment) -> Path:
    return experiment.log_path.with_name("live-frames")


@contextmanager
def live_frames(experiment: Experiment) -> Iterator[IO[bytes]]:
    """While the first trial runs, its counts are added to this file as uint32, frame by frame."""
    (path := _live_path(experiment)).parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # a worker that has lost the job may still have it open
    with path.open("wb", buffering=0) as file:
        try:
            yield file
        finally:
            path.unlink(missing_ok=True)


def _live_counts(experiment: Experiment) -> np.ndarray:
    shape, written = experiment.setup.spec.grid.shape, b""
    if experiment.status == Status.RUNNING:
        with suppress(FileNotFoundError):
            written = _live_path(experiment).read_bytes()
    frames = len(written) // (4 * shape[0] * shape[1])
    return np.frombuffer(written, np.uint32, frames * shape[0] * shape[1]).reshape(-1, *shape)


def _counted(experiment: Experiment, result: Result, edges: np.ndarray) -> np.ndarray | None:
    if (spikes := result.spikes()) is None:
        return None
    return count_frames(runtime.model(experiment.setup), spikes, edges)


@lru_cache(maxsize=4)
def _summed(entry: Entry, stamped: tuple[tuple[Result, object], ...]) -> tuple[np.ndarray, int]:
    """Those trials' counts in the frames shown, and how many were whole.

    While trials come in, all but the last are known already.
    """
    spec, pattern = entry.experiment.setup.spec, require_pattern(entry)
    edges = shown_edges(spec, pattern)
    if not stamped:
        return np.zeros((len(edges) - 1, *spec.grid.shape), np.float32), 0
    (total, whole), (result, _) = _summed(entry, stamped[:-1]), stamped[-1]
    if pattern.is_flash:
        counts = _counted(entry.experiment, result, edges)
    else:
        counts = (result.salvage("frame_counts") or {}).get("frame_counts")
    return (total, whole) if counts is None else (total + counts.astype(np.float32), whole + 1)


@lru_cache(maxsize=4)
def _light_frames(entry: Entry, _stamp: object) -> np.ndarray:
    spec, pattern = entry.experiment.setup.spec, require_pattern(entry)
    light = pattern.shown(spec)
    edges_ms = np.rint(shown_edges(spec, pattern) / STEPS_PER_MS).astype(int)
    return np.array([light.mean_drives(*ends) for ends in pairwise(edges_ms.tolist())])


def _stamp(result: Result) -> object:
    with suppress(DamagedError):
        return storage.stamp(result.path)
    return None


def trials_of(entry: Entry, trial: int | None) -> list[Result]:
    own = entry.results.filter(condition=DECODED).defer("scores", "target_scores")
    return list((own if trial is None else own.filter(number=trial)).order_by("number"))


def require_pattern(entry: Entry) -> Pattern:
    if entry.pattern is None:
        raise NotReadyError("The experiment's pattern is not decoded yet.")
    return entry.pattern


def film_fields(
    entry: Entry, *, trial: int | None, start: int, count: int, blurred: bool
) -> dict[str, Any]:
    """One trial, or else the mean of those that have finished."""
    experiment, pattern = entry.experiment, require_pattern(entry)
    grid, edges = experiment.setup.spec.grid, shown_edges(experiment.setup.spec, pattern)
    live = _live_counts(experiment)  # before the results, one of which it may be about to become
    counts, whole = _summed(entry, tuple((each, _stamp(each)) for each in trials_of(entry, trial)))
    if not whole:
        counts = live[:0] if trial else live
    rates_hz = counts * (hz_per_spike(edges)[: len(counts)] / max(whole, 1))
    light, part = _light_frames(entry, storage.stamp(pattern.path)), slice(start, start + count)
    shown_hz, sample_hz, difference_hz = rates_hz[part], rates_hz[:: 1 + len(counts) // 30], None
    if blurred:
        shown_hz, sample_hz = grid.blur(shown_hz), grid.blur(sample_hz)
    if target := entry.target:
        target_hz, region = target.array("rates_hz"), target.region()
        target_hz = grid.blur_within(target_hz, region) if blurred else target_hz
        difference_hz = (shown_hz - target_hz) * (True if region is None else region)
    return {
        "edges_ms": (edges / STEPS_PER_MS).tolist(),
        "ready": len(counts),
        "trials": whole,
        "mean_drive": responses.as_rows(light[:, 0].mean((1, 2)), 4),
        "second_mean_drive": responses.as_rows(light[:, 1:].mean((2, 3)).ravel(), 4),
        "mean_rate_hz": responses.as_rows(rates_hz.mean((1, 2))),
        "top_hz": max(float(np.percentile(sample_hz, 99.5)) if len(counts) else 0, 1.0),
        "top_drive": float(light.max()),
        "start": start,
        "light": responses.as_rows(light[part, 0], 2),
        "second_light": responses.as_rows(light[part, 1], 2) if light.shape[1] > 1 else None,
        "rates_hz": responses.as_rows(shown_hz, 1),
        "difference_hz": None if difference_hz is None else responses.as_rows(difference_hz, 1),
    }


def light_drives(entry: Entry, trial: int | None) -> np.ndarray:
    """As they were given, shaped (frame, colour, row, column)."""
    return require_pattern(entry).shown(entry.experiment.setup.spec).drives


def frames_hz(entry: Entry, trial: int | None) -> np.ndarray:
    """As the `play` command gives them, shaped (frame, trial, row, column)."""
    experiment, own = entry.experiment, require_pattern(entry).own or {}
    spec, numbers = experiment.setup.spec, range(experiment.trials) if trial is None else [trial]
    edges = frame_edges(own.get("duration_ms", spec.trial_ms), own.get("frame_ms", USUAL_FRAME_MS))
    if 4 * len(edges) * len(numbers) * spec.map_bins**2 > _MOST_EXPORTED_BYTES:
        raise ConflictError(
            "These frames would take over 1 GB. Ask for one `trial` at a time, or use the bundle."
        )
    maps_hz = np.full((len(edges) - 1, len(numbers), *spec.grid.shape), np.nan, np.float32)
    for result in trials_of(entry, trial):
        if (counts := _counted(experiment, result, edges)) is not None:
            maps_hz[:, numbers.index(result.number)] = counts * hz_per_spike(edges)
    return maps_hz


#: The downloads that belong to one target.
FILM_ARRAYS = {"light": light_drives, "frames_hz": frames_hz}
