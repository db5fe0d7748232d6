"""Storing a target: what was read from a file, or what a grating evokes."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from django.contrib.auth.models import User

from backend.errors import NotReadyError
from backend.fitting.preparation import ensure_preparing
from backend.setups import runtime
from backend.setups.models import SetupRow
from backend.targets.models import Target
from backend.vision.pathways import find_pathway, predict
from backend.web import places
from backend.web.requests import fresh_seed
from decoder.target_kinds import TargetKind, likely_kind
from readers.choices import QuestionError
from readers.reading import Upload, read_upload
from simulation.errors import DamagedError
from simulation.vision.films import Grating, Scene


class _Map(NamedTuple):
    rates_hz: np.ndarray
    kind: TargetKind
    notes: tuple[str, ...] = ()
    pattern: np.ndarray | None = None
    seen: Scene | None = None


def _as_it_is(setup: SetupRow, rates_hz: np.ndarray, region: np.ndarray | None) -> _Map:
    occupied = None
    with suppress(NotReadyError, DamagedError):
        occupied = runtime.model(setup).occupied_bins
    return _Map(rates_hz, likely_kind(rates_hz, setup.spec.trial_ms, region, occupied))


def _evoked(setup: SetupRow, pattern: np.ndarray, seed: int) -> _Map:
    from simulation.samples import evoke

    note = f"It is the map of one trial with the picture on the LEDs (seed {seed})."
    with places.computing():
        return _Map(evoke(runtime.engine(setup), pattern, seed=seed), "trial", (note,), pattern)


def _seen(setup: SetupRow, scene: Scene, what: str, seed: int, trials: int | None) -> _Map:
    from simulation.samples import SEEN_TRIALS, see

    with places.computing():
        eye, trials = runtime.eye(setup), trials or SEEN_TRIALS
        rates_hz = see(eye, eye.film_of(scene), trials, seed=seed)
    note = f"It is the mean map of seeing {what} {trials} times (seed {seed})."
    return _Map(rates_hz, "trial" if trials == 1 else "mean", (note,), seen=scene)


def store_grating(
    setup: SetupRow,
    grating: Grating,
    owner: User,
    *,
    name: str = "",
    seed: int | None,
    trials: int | None,
    private: bool,
) -> Target:
    ensure_preparing(setup, owner)
    what = (
        f"a grating at {grating.orientation_deg:g}° ({grating.cycles_per_degree:g} cycles per "
        f"degree, {grating.drift_hz:g} Hz, contrast {grating.contrast:g})"
    )
    made = _seen(setup, grating, what, fresh_seed() if seed is None else seed, trials)
    name = name or f"Grating, {grating.orientation_deg:g}°"
    return Target.store(
        setup,
        name,
        made.rates_hz,
        None,
        owner,
        made.notes,
        kind=made.kind,
        seen=grating,
        private=private,
    )


def store_upload(
    setup: SetupRow,
    upload: Upload,
    name: str,
    owner: User,
    *,
    seed: int | None,
    trials: int | None,
    private: bool,
    kind: TargetKind | None,
) -> Target:
    """A picture is shown to the LEDs, the eye or the pathway, and its map is kept."""
    with places.reading():
        outcome = read_upload(upload)
    if outcome.values is None:
        raise QuestionError(outcome.problem, outcome.options)
    if upload.kind == "predicted":
        rates_hz, note = predict(find_pathway(setup), outcome.values)
        made = _Map(rates_hz, "prediction", (note,), seen=outcome.values)
    elif upload.is_picture:
        ensure_preparing(setup, owner)
        seed = fresh_seed() if seed is None else seed
        made = (
            _evoked(setup, outcome.values, seed)
            if upload.kind == "picture"
            else _seen(setup, outcome.values, "the picture", seed, trials)
        )
    else:
        made = _as_it_is(setup, outcome.values, outcome.region)
    return Target.store(
        setup,
        name,
        made.rates_hz,
        made.pattern,
        owner,
        [*outcome.reading.notes, *made.notes],
        kind=kind or made.kind,
        region=outcome.region,
        seen=made.seen,
        source=upload.name[:200],
        private=private,
    )
