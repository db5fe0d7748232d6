from pathlib import Path

from django.db import models

from backend.jobs.models import Resumable
from backend.keeping import Kept
from backend.setups.models import Dataset, Decoder, Setup


class Training(Resumable, Kept):
    """It ends in a decoder of the same name."""

    setup = models.ForeignKey(Setup, models.PROTECT, related_name="trainings")
    name = models.SlugField()
    kind = models.CharField(max_length=30)
    datasets = models.ManyToManyField(Dataset, related_name="trainings")
    #: The fields of the kind's preset in `decoder.presets`.
    settings = models.JSONField()
    device = models.CharField(max_length=10)
    #: The `optimised` whose model an `instant` learns through, or the `instant` that warm-starts
    #: an `optimised`. It is fixed when the work begins, so that resuming changes nothing.
    partner = models.ForeignKey(Decoder, models.PROTECT, null=True, related_name="+")
    curve = models.JSONField(default=list)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_training_per_name"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return self.setup.folder / "checkpoints" / f"training-{self.pk}"

    @property
    def decoder(self) -> Decoder | None:
        return self.setup.decoders.filter(name=self.name).first()
