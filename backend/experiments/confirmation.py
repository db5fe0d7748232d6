"""Checking an experiment's patterns again in Mozaik or NEST, and comparing the results."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q

from backend.experiments import privacy
from backend.experiments.arrays import entry_at, mean_map
from backend.experiments.models import Experiment
from backend.experiments.submission import resubmit
from backend.jobs.serializers import JobSerializer
from backend.setups import runtime
from simulation.memory import free_bytes

#: The independent engines, and what each adds to a title.
CONFIRMING = {"mozaik": ", in Mozaik", "nest": ", in NEST"}


def estimate(experiment: Experiment, trials: int) -> dict[str, float]:
    from simulation.mozaik.engine import cost

    total = trials * experiment.entries.count()
    return {
        "trials": total,
        **cost(runtime.model(experiment.setup), total)._asdict(),
        "free_memory_bytes": free_bytes(),
    }


def confirm(experiment: Experiment, user: User, trials: int, engine: str) -> Experiment:
    original = experiment.confirms or experiment
    plain = experiment.title.removesuffix(CONFIRMING.get(experiment.engine, ""))
    title = f"{plain[:180]}{CONFIRMING[engine]}"
    return resubmit(
        experiment,
        user,
        engine=engine,
        trials=trials,
        controls=False,
        title=title,
        confirms=original,
    )


def comparison(experiment: Experiment, user: User, target_index: int) -> list[dict[str, Any]]:
    """The original and its confirmations, each with one target's mean map."""
    original = experiment.confirms_id or experiment.pk
    family = privacy.experiments(user).filter(Q(pk=original) | Q(confirms=original))
    members = list(family.select_related("job", "setup").order_by("pk"))
    return [
        {
            **{name: getattr(member, name) for name in ("id", "engine", "scores")},
            **JobSerializer(member.job).data,
            "mean": mean_map(entry_at(member, target_index)) if len(members) > 1 else None,
        }
        for member in members
    ]
