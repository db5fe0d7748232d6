"""Moving things to the bin and back, and removing them with their files."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import ProtectedError
from django.utils import timezone
from filelock import Timeout

from backend import home
from backend.errors import ConflictError
from backend.experiments.models import Experiment, Recording
from backend.jobs.models import Resumable
from backend.setups.models import PREPARED_KINDS, Dataset, Decoder, Origin, prepared_names
from backend.targets.models import Target
from backend.vision import models as vision
from simulation import storage

Item = Experiment | Target | Decoder | Dataset | vision.Work
KINDS: dict[str, Any] = {
    "experiment": Experiment,
    "target": Target,
    "decoder": Decoder,
    "dataset": Dataset,
    "recording": vision.Recording,
    "encoder": vision.Encoder,
    "pathway": vision.Pathway,
}


def is_built_in(item: Item) -> bool:
    if isinstance(item, Decoder):
        return item.kind in PREPARED_KINDS and item.name in prepared_names(item.kind)
    if isinstance(item, Dataset):
        return item.origin == Origin.CALIBRATION
    return isinstance(item, Target) and item.owner is None


def _set_deleted(item: Item, when: Any) -> None:
    type(item)._default_manager.filter(pk=item.pk).update(deleted=when)


@transaction.atomic
def discard(item: Item) -> None:
    """Work on it stops. Whatever was made from it goes on as before."""
    if is_built_in(item):
        raise ConflictError(f"{item} is part of its setup, and cannot be deleted.")
    if isinstance(item, Resumable) and item.job:
        item.job.cancel()
    if (percept := getattr(item, "percept", None)) and percept.job:
        percept.job.cancel()
    _set_deleted(item, timezone.now())


def restore(item: Item) -> None:
    _set_deleted(item, None)


def _delete_rows(item: Item) -> list[Path]:
    """Return the files and folders that were theirs."""
    if isinstance(item, Experiment):
        recordings = Recording.objects.filter(entry__experiment=item).only("file")
        paths = list({item.log_path.parent, *(each.path.parent for each in recordings)})
    elif isinstance(item, Dataset):
        if users := {*item.decoders.all(), *item.trainings.all()}:
            raise ProtectedError("", users)
        paths = [item.folder]
    elif isinstance(item, vision.Work):
        if isinstance(item, vision.Recording) and (encoders := item.encoders.all()):
            raise ProtectedError("", {*encoders})
        paths = [item.folder]
    else:
        paths = [item.path, *(pattern.path for pattern in item.patterns.only("file"))]
        item.patterns.all().delete()
        if isinstance(item, Decoder):
            item.setup.trainings.filter(name=item.name).delete()
    item.delete()
    return paths


def purge(item: Item) -> None:
    """Rows go first, so that an interruption can leave only unused files."""
    try:
        with home.lock(settings.HOME, "purge").acquire(timeout=2), transaction.atomic():
            paths = _delete_rows(item)
    except Timeout as error:
        raise ConflictError("A backup is being made. Try again when it has ended.") from error
    except ProtectedError as error:
        model = str(next(iter(error.protected_objects))._meta.verbose_name)
        user = (
            "an experiment"
            if model in ("entry", "experiment")
            else f"{'an' if model == 'encoder' else 'a'} {model}"
        )
        raise ConflictError(f"{item} stays in the bin, since {user} depends on it.") from error
    for path in paths:
        storage.remove(path)
