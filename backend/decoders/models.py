from pathlib import Path

from django.contrib.auth.models import User
from django.db import models

from backend.datasets.models import Dataset
from backend.jobs.models import Resumable
from backend.setups.models import SetupRow
from backend.storage.keeping import KEPT, Kept
from decoder.kinds import PREPARED


class DecoderManager(models.Manager["DecoderRow"]):
    def kept(self) -> list[DecoderRow]:
        return list(self.filter(KEPT).prefetch_related("datasets").order_by("pk"))


class DecoderRow(Kept):
    """It stores a `decoder.base.Decoder`."""

    setup = models.ForeignKey(SetupRow, models.PROTECT, related_name="decoders")
    #: None, if a command or a setup's preparation made it.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    kind = models.CharField(max_length=30)
    name = models.SlugField()
    settings = models.JSONField()
    datasets = models.ManyToManyField(Dataset, related_name="decoders")
    #: Its datasets, training settings, seed, setup and held-out scores, as its file has them.
    record = models.JSONField(default=dict)
    #: Whether it was trained on recordings of some other cortex.
    transfer = models.BooleanField(default=False)
    #: Whether its file was lost, and a preparation has fitted another in its place.
    lost = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    objects = DecoderManager()

    class Meta:
        db_table = "decoders_decoder"
        verbose_name = "decoder"
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_decoder_per_name"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def is_prepared(self) -> bool:
        """Whether its setup's preparation fitted it."""
        return self.kind in PREPARED and self.name in PREPARED[self.kind].prepared_names

    @property
    def is_built_in(self) -> bool:
        return self.is_prepared or self.lost

    @property
    def path(self) -> Path:
        return self.setup.folder / "decoders" / f"{self.name}.safetensors"


class Training(Resumable, Kept):
    """It ends in a decoder of the same name."""

    setup = models.ForeignKey(SetupRow, models.PROTECT, related_name="trainings")
    name = models.SlugField()
    kind = models.CharField(max_length=30)
    datasets = models.ManyToManyField(Dataset, related_name="trainings")
    #: The fields of the kind's preset in `decoder.presets`.
    settings = models.JSONField()
    device = models.CharField(max_length=10)
    #: See `decoder.kinds.Kind.partner`. It is fixed when the work begins, so that resuming
    #: changes nothing.
    partner = models.ForeignKey(DecoderRow, models.PROTECT, null=True, related_name="+")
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
    def decoder(self) -> DecoderRow | None:
        return self.setup.decoders.filter(name=self.name).first()
