"""Who sees what. Every page, route and socket asks here.

Administrators see everything. For anyone else:

- A private experiment is its owner's alone.
- A private target is its owner's alone, unless its owner shares an experiment on it.
- An experiment gives its targets away, so only those who may see them all see it.
- A pattern is seen by those who asked for it, and through an experiment.
"""

from collections.abc import Iterable, Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from backend.experiments.models import Entry, Experiment, Pattern
from backend.jobs.models import Job
from backend.setups.models import SetupRow
from backend.storage.keeping import KEPT
from backend.targets.models import Target
from simulation.errors import InputError

#: A member who owns nothing, and one who sees everything.
ANYONE, OVERSEER = User(pk=0), User(pk=0, is_superuser=True)


def _sharing() -> QuerySet[Entry]:
    """The places where a target's own owner shows it to the lab."""
    return Entry.objects.filter(
        target=OuterRef("pk"),
        experiment__owner=OuterRef("owner"),
        experiment__private=False,
        experiment__deleted=None,
    )


def _withheld(user: User) -> QuerySet[Target]:
    return Target.objects.filter(~Exists(_sharing()), private=True).exclude(owner=user)


def may_see_experiment(user: User) -> Q:
    """Whether or not it is in the bin."""
    if user.is_superuser:
        return Q(pk__isnull=False)
    closed = Entry.objects.filter(target__in=_withheld(user)).values("experiment")
    return (Q(private=False) | Q(owner=user)) & ~Q(pk__in=closed)


def experiments(user: User) -> QuerySet[Experiment]:
    return Experiment.objects.filter(KEPT, may_see_experiment(user))


def _open_to(user: User) -> Q:
    return KEPT if user.is_superuser else KEPT & (Q(private=False) | Q(owner=user))


def listed_targets(user: User) -> QuerySet[Target]:
    """Those to pick from."""
    return targets(user).filter(_open_to(user), on_leaderboard=False)


def targets(user: User) -> QuerySet[Target]:
    """An experiment shows its targets even from the bin. One that came with it follows it."""
    shown = Exists(experiments(user).filter(entries__target=OuterRef("pk")))
    return Target.objects.filter(_open_to(user) & Q(attached=False) | shown)


def patterns(user: User) -> QuerySet[Pattern]:
    shown = Exists(experiments(user).filter(entries__pattern=OuterRef("pk")))
    if user.is_superuser:
        return Pattern.objects.filter(shown | Q(target__in=targets(user)))
    asked = Exists(Pattern.askers.through.objects.filter(pattern=OuterRef("pk"), user=user))
    return Pattern.objects.filter(
        shown | asked & Exists(targets(user).filter(pk=OuterRef("target")))
    )


def audience(experiment: Experiment) -> set[int] | None:
    """The ids of those who see it without being administrators. None is everyone."""

    def sees(user: User) -> bool:
        return experiments(user).filter(pk=experiment.pk).exists()

    if sees(ANYONE):
        return None
    owners = {experiment.owner_id, *experiment.entries.values_list("target__owner", flat=True)}
    return {pk for pk in owners if pk is not None and sees(User(pk=pk))}


def hidden_own(user: User) -> QuerySet[Experiment]:
    """A member's experiments on targets that their owners have withdrawn."""
    return Experiment.objects.filter(KEPT, owner=user).exclude(may_see_experiment(user))


def find_targets(ids: Sequence[int], user: User, name: str = "") -> tuple[list[Target], SetupRow]:
    """With the setup of that name, or else the first one's. It must share them all."""
    found = targets(user).select_related("setup").in_bulk(ids)
    if missing := [str(pk) for pk in ids if pk not in found]:
        raise InputError(f"There is no target with the id {', '.join(missing)}.")
    if len(found) < len(ids):
        raise InputError("A target is listed twice. Ask for more trials instead.")
    first = found[ids[0]].setup
    setup = first if name in ("", first.name) else SetupRow.named(name)
    if strangers := {target.setup for target in found.values()} - {*setup.kin()}:
        raise InputError(
            f"The targets belong to different setups. Setup {setup} shares no targets with "
            f"{strangers.pop()}, since their cortex or their map's grid differs."
        )
    return [found[pk] for pk in ids], setup


def starts_private(used: Iterable[Target | None], earlier: Experiment | None = None) -> bool:
    """What is made from private work does."""
    return bool(earlier and earlier.private) or any(t and t.private for t in used)


def _tell_sockets(changed: QuerySet[Target]) -> None:
    Job.objects.filter(experiment__entries__target__in=changed.exclude(owner=None)).change()


def settle(experiment: Experiment) -> None:
    """Call it once an experiment is made, made private or shared, binned or restored.

    Its owner's targets that serve only private experiments become private with it.
    """
    used = Target.objects.filter(pk__in=experiment.entries.values("target"))
    if experiment.private:
        elsewhere = Entry.objects.filter(target=OuterRef("pk"), experiment__deleted=None).exclude(
            experiment__private=True, experiment__owner=experiment.owner_id
        )
        used.filter(~Exists(elsewhere), owner=experiment.owner_id).update(private=True)
    _tell_sockets(used.filter(private=True))


@transaction.atomic
def set_private(item: Experiment | Target, *, private: bool) -> None:
    if private and (item.on_leaderboard or item.owner_id is None):
        raise InputError("A setup's own targets and its leaderboard cannot be private.")
    item.private = private
    item.save(update_fields=["private"])
    if isinstance(item, Experiment):
        Job.objects.filter(pk=item.job_id).change()
        settle(item)
    else:
        _tell_sockets(Target.objects.filter(pk=item.pk))


def shared_through(target: Target) -> QuerySet[Experiment]:
    """Its owner's experiments that show it to the lab, even if it is private."""
    own = Experiment.objects.filter(KEPT, owner__id=target.owner_id or 0, private=False)
    return own.filter(entries__target=target).order_by("pk")


@transaction.atomic
def withdraw(target: Target) -> None:
    """Put it out of everyone else's reach."""
    set_private(target, private=True)
    for experiment in shared_through(target):
        set_private(experiment, private=True)
