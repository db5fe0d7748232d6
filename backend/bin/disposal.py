"""Moving things to the bin and back."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from backend.datasets.models import Dataset, Origin
from backend.decoders.models import DecoderRow, Training
from backend.errors import ConflictError
from backend.experiments import privacy
from backend.experiments.models import Experiment
from backend.jobs import resuming
from backend.jobs.models import Resumable
from backend.setups.models import SetupRow
from backend.targets.models import Target
from backend.vision import models as vision

Item = Experiment | Target | DecoderRow | Dataset | Training | vision.Work | SetupRow
KINDS: dict[str, Any] = {
    "experiment": Experiment,
    "target": Target,
    "decoder": DecoderRow,
    "dataset": Dataset,
    "training": Training,
    "recording": vision.RecordingRow,
    "encoder": vision.EncoderRow,
    "pathway": vision.PathwayRow,
    "setup": SetupRow,
}


def is_built_in(item: Item) -> bool:
    if isinstance(item, DecoderRow):
        return item.is_built_in
    if isinstance(item, Dataset):
        return item.origin == Origin.CALIBRATION
    return isinstance(item, Target) and item.owner_id is None


def _set_deleted(item: Item, when: Any) -> None:
    type(item)._default_manager.filter(pk=item.pk).update(deleted=when)
    if isinstance(item, Experiment):
        privacy.settle(item)


@transaction.atomic
def discard(item: Item, by: User) -> None:
    """Work on it stops. Whatever was made from it goes on as before."""
    if is_built_in(item):
        raise ConflictError(f"{item} is part of its setup, and cannot be deleted.")
    if isinstance(item, Resumable):
        resuming.cancel(item, by)
    elif isinstance(item, SetupRow) and item.job:
        item.job.cancel(by)
    _set_deleted(item, timezone.now())


@transaction.atomic
def restore(item: Item) -> None:
    _set_deleted(item, None)
