"""Moving things to the bin and back."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from backend.decoders.models import Training
from backend.errors import ConflictError
from backend.experiments import privacy
from backend.experiments.models import Experiment
from backend.jobs import resuming
from backend.jobs.models import Resumable
from backend.setups.models import Dataset, Decoder, Origin, Setup
from backend.targets.models import Target
from backend.vision import models as vision

Item = Experiment | Target | Decoder | Dataset | Training | vision.Work | Setup
KINDS: dict[str, Any] = {
    "experiment": Experiment,
    "target": Target,
    "decoder": Decoder,
    "dataset": Dataset,
    "training": Training,
    "recording": vision.Recording,
    "encoder": vision.Encoder,
    "pathway": vision.Pathway,
    "setup": Setup,
}


def is_built_in(item: Item) -> bool:
    if isinstance(item, Decoder):
        return item.is_prepared or item.lost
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
    elif isinstance(item, Setup) and item.job:
        item.job.cancel(by)
    _set_deleted(item, timezone.now())


@transaction.atomic
def restore(item: Item) -> None:
    _set_deleted(item, None)
