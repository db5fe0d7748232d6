"""Which targets someone may read and use."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet

from backend.experiments.models import Experiment
from backend.keeping import visible_to
from backend.targets.models import Target
from simulation.errors import InputError


def readable_targets(user: User) -> QuerySet[Target]:
    """An experiment shows its targets to all who see it, even from the bin."""
    shown = Exists(Experiment.seen_by(user).filter(entries__target=OuterRef("pk")))
    return Target.objects.filter(visible_to(user) | shown)


def find_targets(ids: Sequence[int], user: User) -> list[Target]:
    found = readable_targets(user).select_related("setup").in_bulk(ids)
    if missing := [str(pk) for pk in ids if pk not in found]:
        raise InputError(f"There is no target with the id {', '.join(missing)}.")
    if len(found) < len(ids):
        raise InputError("A target is listed twice. Ask for more trials instead.")
    if len({target.setup_id for target in found.values()}) > 1:
        raise InputError("The targets belong to different setups. An experiment has one.")
    return [found[pk] for pk in ids]
