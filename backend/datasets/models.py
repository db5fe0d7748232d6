from pathlib import Path

from django.db import models

from backend.jobs.models import Resumable
from backend.setups.models import SetupRow
from backend.storage.keeping import KEPT, Kept
from learning.datasets import require_whole


class Origin(models.TextChoices):
    CALIBRATION = "calibration"
    GENERATORS = "generators"
    PICTURES = "pictures"
    #: Recorded elsewhere. Its setup is only where it is filed, and where its decoders are tried.
    IMPORTED = "imported"


class DatasetManager(models.Manager["Dataset"]):
    def kept(self) -> list[Dataset]:
        return list(self.filter(KEPT).defer("statistics").order_by("pk"))


class Dataset(Resumable, Kept):
    """Pairs of a pattern and the activity that it evoked."""

    setup = models.ForeignKey(SetupRow, models.PROTECT, related_name="datasets")
    name = models.SlugField()
    #: How many it has once it is done.
    pairs = models.PositiveIntegerField()
    origin = models.CharField(max_length=20, choices=Origin, default=Origin.CALIBRATION)
    #: The fields of `decoder.recipes.Recipe`, if it was made from one.
    recipe = models.JSONField(default=dict)
    notes = models.JSONField(default=list)
    #: Kept from the first time that they are asked for.
    statistics = models.JSONField(null=True)
    created = models.DateTimeField(auto_now_add=True)

    objects = DatasetManager()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_dataset_per_name"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return self.setup.folder / "datasets" / self.name

    def whole_folder(self) -> Path:
        """To learn from, once it is done."""
        require_whole(self.folder, self.pairs)
        return self.folder
