"""The whole chain for one picture, beside what the eye would make of it."""

from pathlib import Path
from typing import Any, cast

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from backend.decoders.names import find_decoder
from backend.experiments import privacy
from backend.experiments.arrays import entry_at, trial_maps_hz
from backend.experiments.submission import submit_experiment
from backend.jobs import queue
from backend.jobs.lease import Lease
from backend.jobs.models import Job, Status
from backend.setups import runtime
from backend.storage.files import new_file
from backend.targets.models import Target
from backend.vision.models import PathwayRow, Percept
from backend.vision.pathways import opened, predict
from backend.web import places
from decoder.kinds import INSTANT
from encoder.sessions import on_screen
from readers.choices import Choices, QuestionError
from readers.contents import NamedFile
from readers.files import FORMATS
from readers.reading import Upload, read_upload
from simulation import storage
from simulation.engines.registry import DEFAULT_ENGINE
from simulation.errors import InputError

_WORST_FIRST = (Status.FAILED, Status.CANCELLED, Status.RUNNING, Status.QUEUED, Status.DONE)

DEFAULT_TRIALS = 8


def percepts_for(user: User) -> QuerySet[Percept]:
    return Percept.objects.filter(experiment__in=privacy.experiments(user))


def create_percept(
    pathway: PathwayRow,
    file: NamedFile,
    owner: User,
    *,
    private: bool,
    title: str = "",
    **fields: Any,
) -> Percept:
    """`fields` are the experiment's: its decoder, trials and seed."""
    setup = pathway.setup
    if file.ending not in FORMATS:
        raise InputError(f"{file.name} is not a picture that can be read. Use PNG, JPEG or WebP.")
    with places.reading():
        outcome = read_upload(Upload([file], setup.spec, Choices(), kind="predicted"))
    if (picture := outcome.values) is None:
        raise QuestionError(outcome.problem)
    own = pathway.decoder
    find_decoder(
        setup, fields.setdefault("decoder", own.name if own and not own.deleted else INSTANT.name)
    )
    rates_hz, note = predict(pathway, picture)
    with transaction.atomic():
        target = Target.store(
            setup,
            title or Path(file.name).stem[:200],
            rates_hz,
            kind="prediction",
            seen=picture,
            owner=owner,
            notes=[*outcome.reading.notes, note],
            source=file.name[:200],
            private=private,
        )
        experiment = submit_experiment(
            owner, targets=[target.pk], engine=DEFAULT_ENGINE, controls=False, **fields
        )
        target.attached = True  # from here on, it is seen only through that experiment
        target.save(update_fields=["attached"])
        with new_file(f"experiments/{experiment.pk}", picture=picture) as stored:
            job = queue.submit("see", "verification", owner)
            return Percept.objects.create(
                experiment=experiment, pathway=pathway, owner=owner, file=stored, job=job
            )


def see_job(lease: Lease) -> None:
    percept = Percept.objects.get(job=lease.job_id)
    experiment, picture = percept.experiment, percept.array("picture")
    (seen_hz,) = runtime.eye(experiment.setup).rates_hz(
        picture,
        experiment.trials,
        seed=experiment.seed,
        stream="verification",
        progress=lambda done: lease.report("Showing it to the eye", done),
    )
    storage.save_arrays(percept.path, {"picture": picture, "seen_hz": seen_hz.mean(0)})


def state_of(percept: Percept) -> Job:
    """Of its two jobs as one."""
    jobs = percept.experiment.job, percept.state
    leading = min(jobs, key=lambda job: _WORST_FIRST.index(Status(job.status)))
    said = {name: getattr(leading, name) for name in ("status", "stage", "error")}
    return Job(progress=sum(job.progress for job in jobs) / len(jobs), **said)


def chain(percept: Percept) -> dict[str, Any]:
    """Its arrays so far, and how like the picture each percept is."""
    from encoder.likeness import correlations
    from encoder.reader import covered

    entry, stored, spec = (
        entry_at(percept.experiment, 0),
        percept.load(),
        percept.pathway.setup.spec,
    )
    picture, trials = covered(on_screen(stored["picture"], spec), spec), trial_maps_hz(entry)
    links: dict[str, Any] = {
        "picture": picture,
        "predicted_hz": cast(Target, entry.target).array("rates_hz"),
        "pattern": entry.pattern and entry.pattern.array("pattern"),
        "evoked_hz": np.mean(trials, 0) if trials else None,
        "seen_hz": stored.get("seen_hz"),
        "evoked_trials": len(trials),
        "seen_trials": percept.experiment.trials * ("seen_hz" in stored),
    }
    for name, source in {"percept": "evoked_hz", "natural_percept": "seen_hz"}.items():
        links[name] = links[f"{name}_likeness"] = None
        if links[source] is not None:
            with places.computing():
                read = opened(percept.pathway).reader.read(links[source][None])
                alike = correlations(read, picture[None])
            links[name] = read[0]
            links[f"{name}_likeness"] = {measure: own.item() for measure, own in alike.items()}
    return links
