"""Checking an experiment's patterns again in Mozaik, and setting the results side by side."""

from typing import Any

import numpy as np
import psutil
from django.contrib.auth.models import User
from django.db.models import Q

from backend import responses
from backend.errors import NotReadyError
from backend.experiments.models import DECODED, Experiment, Recording
from backend.experiments.submission import submit_experiment
from backend.jobs.api import JobSerializer
from backend.setups import runtime


def estimate(experiment: Experiment, trials: int) -> dict[str, float]:
    from simulation.mozaik.engine import cost

    total = trials * experiment.entries.count()
    return {
        "trials": total,
        **cost(runtime.model(experiment.setup), total)._asdict(),
        "free_memory_bytes": psutil.virtual_memory().available,
    }


def confirm(experiment: Experiment, user: User, trials: int) -> Experiment:
    """Patterns are stored by target, decoder and limits, so the new experiment shares them."""
    if experiment.decoder is None:
        raise NotReadyError("The experiment is still waiting for its decoder.")
    original = experiment.confirms or experiment
    return submit_experiment(
        user,
        targets=[entry.target_id for entry in experiment.entries.all()],
        decoder=str(experiment.decoder.pk),
        limits=experiment.limits,
        engine="mozaik",
        trials=trials,
        title=f"{original.title[:180]}, in Mozaik",
        confirms=original,
    )


def _mean_map(experiment: Experiment, target_index: int) -> dict[str, Any] | None:
    own = Recording.objects.filter(entry__experiment=experiment, entry__index=target_index)
    maps_hz = [recording.array("rates_hz")[0] for recording in own.filter(condition=DECODED)]
    if not maps_hz:
        return None
    return {
        "trials": len(maps_hz),
        **responses.map_fields(np.mean(maps_hz, 0), experiment.setup.spec.grid),
    }


def comparison(experiment: Experiment, target_index: int) -> list[dict[str, Any]]:
    """The original and its confirmations, each with one target's mean map."""
    original = experiment.confirms_id or experiment.pk
    family = Experiment.objects.filter(Q(pk=original) | Q(confirms=original))
    members = list(family.select_related("job", "setup").order_by("pk"))
    return [
        {
            **{name: getattr(member, name) for name in ("id", "engine", "scores")},
            **JobSerializer(member.job).data,
            "mean": _mean_map(member, target_index) if len(members) > 1 else None,
        }
        for member in members
    ]
