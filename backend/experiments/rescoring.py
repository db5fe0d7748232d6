"""Which error removed leads, and finding it for scores that came without one of them."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
from django.db import transaction

from backend.experiments.limits import for_target, unpack
from backend.experiments.models import DECODED, Experiment, Result
from backend.jobs.models import Job
from backend.targets.models import Target
from decoder.removal import Removal
from decoder.target_kinds import TargetKind, scale_of
from simulation.errors import DamagedError

_BOTH = "error_removed_by_scale"


def leading(scores: dict[str, Any], experiment: Experiment) -> dict[str, Any]:
    """Those scores, led by the scale that suits the experiment's targets as they are now."""
    scale = scale_of(experiment.entries.values_list("target__kind", flat=True))

    def led(own: dict[str, Any]) -> dict[str, Any]:
        return {**own, "error_removed": own[_BOTH][scale]}

    controls = {name: led(own) for name, own in scores["controls"].items()}
    return {**led(scores), "controls": controls, "scale": scale}


def _removals(experiment: Experiment) -> dict[str, Removal]:
    """By condition, from the stored arrays. Damaged ones are left out."""
    spec, entries = experiment.setup.spec, list(experiment.entries.select_related("target__setup"))
    limits, known = unpack(experiment.limits, spec), {}
    for entry in entries if len(entries) > 1 else ():
        assert entry.target
        with suppress(DamagedError):
            region = for_target(limits, entry.target).bins(spec)
            known[entry.pk] = entry.target.array("rates_hz"), region
    regions = [region for _, region in known.values()]
    alike = all(np.array_equal(region, regions[0]) for region in regions)
    removals = defaultdict[str, Removal](lambda: Removal(spec.grid, comparable=alike))
    for result in Result.objects.filter(entry__in=known).order_by("pk"):
        if arrays := result.salvage("rates_hz"):
            target_hz, region = known[result.entry_id]
            removals[result.condition].add(result.entry_id, target_hz, arrays["rates_hz"], region)
    return removals


def rescore(experiment: Experiment) -> None:
    if not (scores := experiment.scores):
        return
    conditions = {DECODED: scores, **scores["controls"]}
    if lacking := [name for name, own in conditions.items() if _BOTH not in own]:
        removals = _removals(experiment)
        for name in lacking:
            own = conditions[name]
            own[_BOTH] = {**removals[name].by_scale(), "bins": own["error_removed"]}
    experiment.scores = leading(scores, experiment)
    experiment.save(update_fields=["scores"])


@transaction.atomic
def correct_kind(target: Target, kind: TargetKind) -> None:
    """Its experiments keep their patterns, and are led by the score that suits it now."""
    Target.objects.filter(pk=target.pk).update(kind=kind)
    for experiment in Experiment.objects.filter(entries__target=target):
        rescore(experiment)
    Job.objects.filter(experiment__entries__target=target).change()
