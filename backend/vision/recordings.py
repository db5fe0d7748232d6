"""Storing a recording, and the job that simulates a virtual one."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from backend import home, places
from backend.jobs import queue, resuming
from backend.jobs.lease import Lease
from backend.setups import runtime
from backend.setups.models import Setup
from backend.setups.preparation import prepare
from backend.stored import adopt, incoming
from backend.targets.formats.numpy_files import read_numbers
from backend.vision.models import Recording
from encoder import imports, sessions
from encoder.recordings import Layout
from simulation import storage
from simulation.errors import InputError


def _facts(layout: Layout, frames: int) -> dict[str, Any]:
    plain = {k: v for k, v in vars(layout).items() if not isinstance(v, np.ndarray)}
    return {**plain, "cells": layout.cells, "frames": frames}


def require_eye(setup: Setup) -> None:
    if setup.mozaik_model:
        raise InputError(f"Setup {setup.name} cannot see: its model's retina was not imported.")


@transaction.atomic
def create_recording(setup: Setup, name: str, owner: User | None, **given: Any) -> Recording:
    """Queue it. `given` are fields of `Session`."""
    require_eye(setup)
    Recording.check_free(setup, name)
    (session := sessions.Session(**given)).check()
    job = queue.submit("record", resuming.LANE, owner)
    recording = Recording.objects.create(
        setup=setup, name=name, owner=owner, session=asdict(session), job=job
    )
    storage.remove(recording.folder)  # a killed upload may have left it
    return recording


def record_job(lease: Lease) -> None:
    recording = Recording.objects.get(job=lease.job_id)
    prepare(recording.setup, lambda stage, _: lease.report(stage, 0), until="cortex")
    session, eye = sessions.Session(**recording.session), runtime.eye(recording.setup)
    with home.lock(settings.HOME, f"recording-{recording.pk}"):
        sessions.record(recording.folder, session, eye, partial(lease.checkpoint, "Showing clouds"))
    frames = session.trials * sessions.TRIAL_FRAMES
    recording.layout = _facts(Layout.open(recording.folder), frames)
    recording.save(update_fields=["layout"])


def _named(path: Path, what: str) -> np.ndarray:
    try:
        return read_numbers(path)
    except InputError as error:
        raise InputError(f"In the {what}: {error}") from error


def import_recording(
    setup: Setup,
    name: str,
    owner: User | None,
    *,
    frames: Path,
    counts: Path,
    electrodes: Path | None = None,
    **described: Any,
) -> Recording:
    """The paths are of .npy files, and `described` are fields of `Description`."""
    Recording.check_free(setup, name)
    with incoming() as draft:
        with places.importing():
            layout, total, notes = imports.import_recording(
                draft,
                partial(_named, frames, "frames"),
                partial(_named, counts, "counts"),
                imports.Description(**described),
                _named(electrodes, "electrodes") if electrodes else None,
            )
        with transaction.atomic():
            Recording.check_free(setup, name)
            recording = Recording.objects.create(
                setup=setup, name=name, owner=owner, layout=_facts(layout, total), notes=notes
            )
            adopt(draft, recording.folder)
    return recording
