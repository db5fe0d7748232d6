"""A setup's pathways: making them, finding one, and predicting with it."""

import shutil
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from backend.decoders import loaded
from backend.decoders.names import free_name
from backend.decoders.publishing import publish
from backend.errors import NotReadyError
from backend.fitting.preparation import prepared_decoder
from backend.jobs import queue, resuming
from backend.jobs.lease import Lease
from backend.jobs.models import Status
from backend.setups import runtime
from backend.setups.building import ensure_built
from backend.setups.models import SetupRow
from backend.storage import home
from backend.storage.keeping import KEPT
from backend.vision.encoders import create_encoder, fit_of
from backend.vision.models import EncoderRow, PathwayRow, RecordingRow, Work
from backend.vision.recordings import create_recording, require_eye
from backend.web import places
from decoder.kinds import INSTANT
from decoder.presets import SPECIALISING
from encoder import scenes as scenery
from encoder.presets import SCENES
from encoder.sessions import on_screen
from simulation import storage
from simulation.errors import InputError

if TYPE_CHECKING:
    from decoder.instant import Instant
    from encoder import pathways
    from simulation import setups

#: The name of the recording, the encoder and the pathway that are made when none is named.
STANDARD = "standard"
FEWEST_SCENES, MOST_SCENES = 32, 100_000
_SEEING, _FITTING = 0.75, 0.17  # shares of the work


def _standard[Part: Work](rows: QuerySet[Part]) -> Part | None:
    """It has another name, if one of that name was in the bin when it was made."""
    return rows.filter(KEPT, Q(name=STANDARD) | Q(implicit=True)).order_by("pk").first()


def _implicitly[Part: Work](part: Part) -> Part:
    part.implicit = True
    part.save(update_fields=["implicit"])
    return part


def _encoder(setup: SetupRow, name: str | None, owner: User | None) -> EncoderRow:
    if name:
        if (named := setup.encoders.filter(KEPT, name=name).first()) is None:
            raise InputError(f"Setup {setup.name} has no encoder named {name!r}.")
        return named
    if encoder := _standard(setup.encoders.all()):
        return encoder
    recording = _standard(setup.recordings.all()) or _implicitly(
        create_recording(setup, RecordingRow.free_name(setup, STANDARD), owner)
    )
    name = EncoderRow.free_name(setup, STANDARD)
    return _implicitly(create_encoder(setup, name, owner, recordings=[recording.name]))


@transaction.atomic
def create_pathway(
    setup: SetupRow, name: str, owner: User | None, encoder: str | None = None, scenes: int = SCENES
) -> PathwayRow:
    """Queue it. With no encoder named, it uses the standard one, and queues that if need be."""
    require_eye(setup)
    if name == STANDARD and setup.pathways.filter(name=name).exclude(KEPT).exists():
        name = PathwayRow.free_name(setup, name)
    PathwayRow.check_free(setup, name)
    if not FEWEST_SCENES <= scenes <= MOST_SCENES:
        raise InputError(f"A pathway learns from {FEWEST_SCENES} to {MOST_SCENES:,} scenes.")
    chosen = _encoder(setup, encoder, owner)
    if foreign := [recording for recording in chosen.used if not recording.session]:
        raise InputError(
            f"A pathway needs an encoder of this setup's own cells, and {foreign[0]} was uploaded."
        )
    pathway = PathwayRow.objects.create(
        setup=setup, name=name, owner=owner, encoder=chosen, scenes=scenes
    )
    resuming.resume(pathway, owner)  # its parts, if they stopped with an earlier pathway
    pathway.job = queue.submit("pathway", resuming.LANE, owner)
    pathway.save(update_fields=["job"])
    return pathway


def _fit(pathway: PathwayRow, seen: Path, lease: Lease) -> None:
    from encoder import pathways
    from learning.training import choose_device

    pathways.Pathway.fit(
        fit_of(pathway.encoder).encoder.core,
        runtime.model(pathway.setup),
        seen,
        pathway.folder / "checkpoints",
        lambda stage, done: lease.checkpoint(stage, _SEEING + _FITTING * done),
        choose_device(pathway.encoder.device),
    ).save(pathway.path)


def _specialise(pathway: PathwayRow, seen: Path, lease: Lease) -> None:
    from decoder.fitting import Course
    from learning.training import choose_device

    setup, before = pathway.setup, _SEEING + _FITTING
    general, teacher = (
        prepared_decoder(
            setup,
            kind,
            lambda stage, _: lease.report(stage, before),
            lambda stage, _: lease.checkpoint(stage, before),
        )
        for kind in (INSTANT.name, INSTANT.partner)
    )
    contents, scores = Course(
        [seen],
        SPECIALISING,
        pathway.folder / "checkpoints" / "decoder",
        lambda done, _: lease.checkpoint("Training its decoder", before + (1 - before) * done),
        choose_device(pathway.encoder.device),
    ).specialised(
        loaded.optimised(teacher),
        cast("Instant", loaded.decoder(general)),
        opened(pathway).predictor.rates_hz,
    )
    how = {"training": asdict(SPECIALISING), "partner": teacher.name, "scores": scores}
    with lease.committing("Training its decoder", 1):
        name = free_name(setup, f"{pathway.name[:30]}-{INSTANT.name}")
        pathway.decoder = publish(setup, name, INSTANT.name, contents, (), pathway.owner, **how)
        pathway.save(update_fields=["decoder"])


def fit_job(lease: Lease) -> None:
    pathway = PathwayRow.objects.get(job=lease.job_id)
    setup, seen = pathway.setup, pathway.setup.folder / f"scenes-{pathway.scenes}"
    resuming.await_done(pathway.encoder)
    ensure_built(setup, lambda stage, _: lease.report(stage, 0))
    with home.lock(settings.HOME, f"scenes-{setup.pk}"):
        scenery.view(
            seen,
            pathway.scenes,
            runtime.eye(setup),
            lambda done: lease.checkpoint("Showing scenes", _SEEING * done),
        )
    with home.lock(settings.HOME, f"pathway-{pathway.pk}"):
        if not pathway.path.exists():
            _fit(pathway, seen, lease)
        if pathway.decoder is None:
            _specialise(pathway, seen, lease)
        shutil.rmtree(pathway.folder / "checkpoints", ignore_errors=True)
    pathway.scores = opened(pathway).scores(seen)
    pathway.save(update_fields=["scores"])


@lru_cache(maxsize=4)
def _opened(path: Path, model: setups.Setup, _stamp: object) -> pathways.Pathway:
    from encoder import pathways

    return pathways.Pathway.open(path, model)


def opened(pathway: PathwayRow) -> pathways.Pathway:
    return _opened(pathway.path, runtime.model(pathway.setup), storage.stamp(pathway.path))


def ready_pathways(setup: str) -> list[PathwayRow]:
    """The default comes first: the standard one, or else the oldest."""
    ready = PathwayRow.objects.filter(KEPT, setup__name=setup, job__status=Status.DONE)
    return sorted(ready.select_related("setup"), key=lambda each: (each.name != STANDARD, each.pk))


def find_pathway(setup: SetupRow, name: str | None = None) -> PathwayRow:
    if name:
        if (pathway := setup.pathways.filter(KEPT, name=name).first()) is None:
            raise InputError(f"Setup {setup.name} has no pathway named {name!r}.")
        resuming.require_done(pathway)
        return pathway
    if ready := ready_pathways(setup.name):
        return ready[0]
    raise NotReadyError(
        f"Setup {setup.name} has no pathway from pictures to maps yet. Make one on the Percept "
        "page, or with the `pathway` command."
    )


def predict(pathway: PathwayRow, picture: np.ndarray) -> tuple[np.ndarray, str]:
    """The map of seeing a picture, and a note that says where it came from."""
    shown = on_screen(picture, pathway.setup.spec)
    with places.computing():
        (rates_hz,) = opened(pathway).predictor.rates_hz(shown[None])
    return rates_hz, f"It is the map of seeing the picture, as pathway {pathway} predicts it."
