"""Storing a recording, and the job that simulates a virtual one."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from backend.jobs import queue, resuming
from backend.jobs.lease import Lease
from backend.setups import runtime
from backend.setups.building import ensure_built
from backend.setups.models import SetupRow
from backend.storage import home
from backend.storage.files import adopt, incoming
from backend.vision.models import RecordingRow
from backend.web import places
from encoder import imports, sessions
from encoder.recordings import Layout
from readers.contents import NamedFile
from readers.series import Series, read_series
from simulation import storage
from simulation.errors import InputError


def _facts(layout: Layout, frames: int) -> dict[str, Any]:
    plain = {k: v for k, v in vars(layout).items() if not isinstance(v, np.ndarray)}
    return {**plain, "cells": layout.cells, "frames": frames}


def require_eye(setup: SetupRow) -> None:
    if setup.mozaik_model:
        raise InputError(f"Setup {setup.name} cannot see: its model's retina was not imported.")


@transaction.atomic
def create_recording(setup: SetupRow, name: str, owner: User | None, **given: Any) -> RecordingRow:
    """Queue it. `given` are fields of `Session`."""
    require_eye(setup)
    RecordingRow.check_free(setup, name)
    (session := sessions.Session(**given)).check()
    job = queue.submit("record", resuming.LANE, owner)
    recording = RecordingRow.objects.create(
        setup=setup, name=name, owner=owner, session=asdict(session), job=job
    )
    storage.remove(recording.folder)  # a killed upload may have left it
    return recording


def record_job(lease: Lease) -> None:
    recording = RecordingRow.objects.get(job=lease.job_id)
    ensure_built(recording.setup, lambda stage, _: lease.report(stage, 0))
    session, eye = sessions.Session(**recording.session), runtime.eye(recording.setup)
    with home.lock(settings.HOME, f"recording-{recording.pk}"):
        sessions.record(recording.folder, session, eye, partial(lease.checkpoint, "Showing clouds"))
    frames = session.trials * sessions.TRIAL_FRAMES
    recording.layout = _facts(Layout.open(recording.folder), frames)
    recording.save(update_fields=["layout"])


def _frame_edges_s(frames: Series, frame_ms: float) -> np.ndarray:
    if frames.onsets_s is None or len(frames.onsets_s) < 2:
        return np.arange(max(frames.source().shape, default=0) + 1) * frame_ms / 1000
    stated_ms = 1000 * float(np.median(np.diff(frames.onsets_s)))
    if not abs(stated_ms - frame_ms) < 0.02 * stated_ms:
        raise InputError(f"The file's frames last {stated_ms:.4g} ms. Give that as `frame_ms`.")
    return np.append(frames.onsets_s, frames.onsets_s[-1] + stated_ms / 1000)


def import_recording(
    setup: SetupRow,
    name: str,
    owner: User | None,
    *,
    frames: NamedFile,
    counts: NamedFile,
    electrodes: NamedFile | None = None,
    frames_variable: str | None = None,
    counts_variable: str | None = None,
    electrodes_variable: str | None = None,
    **described: Any,
) -> RecordingRow:
    """`described` are fields of `Description`."""
    RecordingRow.check_free(setup, name)
    (description := imports.Description(**described)).check()
    with incoming() as draft, incoming() as unpacked:
        with places.importing():
            shown = read_series(frames, "frames", frames_variable, unpacked)
            edges_s = _frame_edges_s(shown, description.frame_ms)
            fired = read_series(counts, "counts", counts_variable, unpacked, edges_s)
            tips = electrodes and read_series(
                electrodes, "electrodes", electrodes_variable, unpacked
            )
            layout, total, notes = imports.import_recording(
                draft, shown.source, fired.source, description, tips.source() if tips else None
            )
        with transaction.atomic():
            RecordingRow.check_free(setup, name)
            notes = [*shown.notes, *fired.notes, *(tips.notes if tips else ()), *notes]
            recording = RecordingRow.objects.create(
                setup=setup, name=name, owner=owner, layout=_facts(layout, total), notes=notes
            )
            adopt(draft, recording.folder)
    return recording
