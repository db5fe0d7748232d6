"""Removing things for good, with their files and all that was only theirs."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, ProtectedError
from filelock import Timeout

from backend.bin.disposal import KINDS, Item, is_built_in
from backend.datasets.models import Dataset
from backend.decoders.models import DecoderRow, Training
from backend.errors import ConflictError
from backend.experiments import privacy
from backend.experiments.models import Batch, Entry, Experiment, Pattern, Result
from backend.jobs import resuming
from backend.jobs.models import UNFINISHED, Job
from backend.setups import cortices
from backend.setups.models import SetupRow
from backend.storage import home
from backend.targets.models import Target
from backend.vision import models as vision
from readers.choices import option
from simulation import storage

_MOST_NAMED = 5


def _require_unused(users: Iterable[Any]) -> None:
    if users := set(users):
        raise ProtectedError("", users)


def _delete_all(items: Iterable[Item]) -> list[Path]:
    return [path for item in list(items) for path in _delete(item)]


def _delete_experiment(experiment: Experiment) -> list[Path]:
    resuming.cancel(experiment)
    results = Result.objects.filter(entry__experiment=experiment).only("file")
    paths = list({experiment.log_path.parent, *(each.path.parent for each in results)})
    attached = list(
        experiment.entries.filter(target__attached=True).values_list("target", flat=True)
    )
    own = list(
        experiment.entries.filter(pattern__own__isnull=False).values_list("pattern", flat=True)
    )
    experiment.delete()
    lights = Pattern.objects.filter(
        ~Exists(Entry.objects.filter(pattern=OuterRef("pk"))), pk__in=own
    )
    paths += [light.path for light in lights]
    lights.delete()
    unused = Target.objects.filter(
        ~Exists(Entry.objects.filter(target=OuterRef("pk"))), pk__in=attached
    )
    return paths + _delete_all(unused)


def _delete_setup(setup: SetupRow) -> list[Path]:
    paths = _delete_all(setup.experiments.filter(on_leaderboard=True))
    parts = [
        row
        for model in KINDS.values()
        if model is not SetupRow
        for row in model.objects.filter(setup=setup)
    ]
    _require_unused(part for part in parts if not is_built_in(part))
    paths += [*_delete_all(parts), setup.folder]
    setup.delete()
    return paths


def _delete(item: Item) -> list[Path]:
    """Delete its rows. Return the files and folders that were theirs."""
    if isinstance(item, Experiment):
        return _delete_experiment(item)
    if isinstance(item, SetupRow):
        return _delete_setup(item)
    paths = []
    if isinstance(item, DecoderRow):
        paths += _delete_all(item.experiments.filter(on_leaderboard=True))
        paths += _delete_all(Training.objects.filter(setup=item.setup, name=item.name))
    elif isinstance(item, Dataset):
        _require_unused([*item.decoders.all(), *item.trainings.all()])
    elif isinstance(item, vision.RecordingRow):
        _require_unused(item.encoders.all())
    if isinstance(item, Target | DecoderRow):
        paths += [item.path, *(pattern.path for pattern in item.patterns.only("file"))]
        item.patterns.all().delete()
    else:
        paths.append(item.folder)
    item.delete()
    return paths


def _delete_leftovers() -> None:
    unused = {f"{each.name}__isnull": True for each in Job._meta.related_objects}
    Job.objects.filter(**unused).exclude(status__in=UNFINISHED).exclude(kind="doctor").delete()
    Batch.objects.filter(experiments=None).delete()


def _withdrawn_from(item: Item) -> list[Experiment]:
    """Other people's experiments that nobody but a private target's owner can see any more."""
    if not (isinstance(item, Target) and item.private) or privacy.shared_through(item).exists():
        return []
    return list(Experiment.objects.filter(entries__target=item).exclude(owner=item.owner_id))


def _refusal(item: Item, users: Iterable[Any], by: User) -> ConflictError:
    rows = {getattr(row, "experiment", row) for row in users}
    seen = Experiment.objects.filter(privacy.may_see_experiment(by))
    hidden = {row for row in rows if isinstance(row, Experiment) and not seen.filter(pk=row.pk)}
    names = sorted(
        f"{row._meta.verbose_name} {f'{row.pk} ({row})' if isinstance(row, Experiment) else row}"
        + (f" of {row.owner}" if row.owner and row.owner != by else "")
        + (", in the bin" if row.deleted else "")
        for row in rows - hidden
    )
    if more := len(rows) - len(names := names[:_MOST_NAMED]):
        names.append(f"{more} more" if len(rows - hidden) > _MOST_NAMED else f"{more} private")
    error = ConflictError(f"{item} stays in the bin, since these depend on it: {'; '.join(names)}.")
    if (others := _withdrawn_from(item)) and rows <= set(others):
        label = f"Remove it with the {len(others)} of other members' experiments that show it"
        error.options = [option(label, with_experiments=True)]
    return error


def purge(item: Item, by: User, *, with_experiments: bool = False) -> None:
    """Rows go first, so that an interruption can leave only unused files."""
    try:
        with home.lock(settings.HOME, "purge").acquire(timeout=2), transaction.atomic():
            paths = _delete_all(_withdrawn_from(item) if with_experiments else ())
            if type(item)._default_manager.filter(pk=item.pk).exists():
                paths += _delete(item)
            _delete_leftovers()
    except Timeout as error:
        raise ConflictError(
            "A backup or a check is running. Try again when it has ended."
        ) from error
    except ProtectedError as error:
        raise _refusal(item, error.protected_objects, by) from error
    for path in paths:
        storage.remove(path)
    if isinstance(item, SetupRow):
        cortices.remove_unused()
