"""Filling a store with copies of one experiment's rows. Django must be set up first."""

import copy
import random

from django.contrib.auth.models import User
from django.db import transaction

from backend.experiments.models import Entry, Experiment, Tag
from backend.jobs.models import Job, Status

_WORDS = ("letter", "grating", "columns", "photograph", "spots", "dim", "bright", "pilot", "final")


@transaction.atomic
def multiply(original: Experiment, count: int) -> None:
    """Each copy has its own title, notes, tags, owner and MSE, and the original's targets."""
    rng, entries = random.Random(0), list(original.entries.all())  # noqa: S311
    people = [User.objects.get_or_create(username=f"member-{n}")[0] for n in range(12)]
    copies = []
    for job in Job.objects.bulk_create(
        Job(kind="verify", status=Status.DONE) for _ in range(count)
    ):
        copies.append(each := copy.copy(original))
        each.pk, each.job, each.owner, each.private = (
            None,
            job,
            rng.choice(people),
            rng.random() < 0.1,
        )
        each.title, each.notes = (" ".join(rng.choices(_WORDS, k=k)) for k in (3, 20))
        each.scores = {**original.scores, "mse": {"mean": rng.random(), "ci95": None}}
    Experiment.objects.bulk_create(copies)
    Entry.objects.bulk_create(
        Entry(experiment=each, index=e.index, target_id=e.target_id, pattern_id=e.pattern_id)
        for each in copies
        for e in entries
    )
    Tag.objects.bulk_create(
        Tag(experiment=each, name=f"series {n}", key=f"series {n}")
        for each in copies
        for n in rng.sample(range(40), 2)
    )
