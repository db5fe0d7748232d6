"""Accepting an encoder's training, and the job that does it."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings as site
from django.contrib.auth.models import User
from django.db import transaction

from backend.decoders.submission import changed, picked
from backend.jobs import queue, resuming
from backend.jobs.lease import Lease
from backend.setups.models import SetupRow
from backend.storage import home
from backend.storage.keeping import KEPT
from backend.vision.models import EncoderRow, RecordingRow
from encoder import sessions
from encoder.presets import PRESETS, Architecture
from learning.settings import Settings
from simulation import storage
from simulation.errors import InputError

if TYPE_CHECKING:
    from encoder.fits import Fit

MOST_EYE_ROUNDS = 10


def scale_of(recording: RecordingRow) -> tuple[float, float, bool]:
    """A frame's length in ms, a pixel's side in degrees, and whether it shows bars."""
    if recording.session:
        return sessions.FRAME_MS, sessions.PIXEL_DEG, False
    layout: Any = recording.layout
    return (
        round(layout["frame_ms"], 1),
        round(layout["pixel_deg"], 4),
        layout["frame_shape"][0] == 1,
    )


def _recordings(setup: SetupRow, names: Sequence[str]) -> list[RecordingRow]:
    stored = list(setup.recordings.filter(KEPT).order_by("pk"))
    first, *others = chosen = picked(setup, "recording", stored, names)
    if unlike := [other for other in others if scale_of(other) != scale_of(first)]:
        raise InputError(
            f"{first} and {unlike[0]} cannot share a core: they differ in the length of a frame, "
            "the size of a pixel, or in that one shows bars."
        )
    return chosen


def create_encoder(
    setup: SetupRow,
    name: str,
    owner: User | None,
    *,
    recordings: Sequence[str],
    preset: str = "laptop",
    settings: dict[str, Any] | None = None,
    rectify_oriented: bool = True,
    eye_rounds: int = 0,
    baselines: bool = True,
    device: str = "auto",
) -> EncoderRow:
    """Queue it, to wait for its recordings if need be. `settings` are changes to the preset's."""
    EncoderRow.check_free(setup, name)
    if device == "cuda":
        from learning.training import choose_device

        choose_device(device)  # which refuses it without a GPU
    used, chosen = _recordings(setup, recordings), PRESETS[preset]
    if not 0 <= eye_rounds <= MOST_EYE_ROUNDS:
        raise InputError(f"The eye is tracked for 0 to {MOST_EYE_ROUNDS} rounds.")
    with transaction.atomic():
        EncoderRow.check_free(setup, name)
        encoder = EncoderRow.objects.create(
            setup=setup,
            name=name,
            owner=owner,
            preset=preset,
            architecture=asdict(replace(chosen.architecture, rectify_oriented=rectify_oriented)),
            settings=asdict(changed(chosen.settings, "an encoder", settings or {})),
            eye_rounds=eye_rounds,
            baselines=baselines,
            device=device,
            job=queue.submit("encoder", resuming.LANE, owner),
        )
        encoder.recordings.set(used)
    return encoder


def _train(encoder: EncoderRow, lease: Lease) -> None:
    from encoder.fitting import EncoderCourse
    from learning.training import Curve, choose_device, room_on

    def report(stage: str, done: float, curve: Curve) -> None:
        if len(curve) > len(encoder.curve):
            encoder.curve = list(curve)
            encoder.save(update_fields=["curve"])
        # A round of tracking is stored only at its end.
        (lease.report if stage.startswith("Tracking") else lease.checkpoint)(stage, done)

    course = EncoderCourse(
        [recording.folder for recording in encoder.used],
        Architecture(**encoder.architecture),
        Settings(**encoder.settings),
        encoder.folder / "checkpoints",
        report,
        choose_device(encoder.device),
        encoder.eye_rounds,
        encoder.baselines,
    )
    with room_on(course.device, course.needed_bytes(), "The training"):
        course.fit().save(encoder.path)


def train_job(lease: Lease) -> None:
    encoder = EncoderRow.objects.get(job=lease.job_id)
    for recording in encoder.used:
        resuming.await_done(recording)
    with home.lock(site.HOME, f"encoder-{encoder.pk}"):
        if not encoder.path.exists():
            _train(encoder, lease)
        shutil.rmtree(encoder.folder / "checkpoints", ignore_errors=True)
    encoder.gains = _opened(encoder.path, storage.stamp(encoder.path)).mean_gains()
    encoder.save(update_fields=["gains"])


@lru_cache(maxsize=4)
def _opened(path: Path, _stamp: object) -> Fit:
    from encoder.fits import Fit

    return Fit.open(path)


def fit_of(encoder: EncoderRow) -> Fit:
    resuming.require_done(encoder)
    return _opened(encoder.path, storage.stamp(encoder.path))
