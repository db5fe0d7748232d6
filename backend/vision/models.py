from pathlib import Path

from django.db import models

from backend.decoders.models import DecoderRow
from backend.experiments.models import Experiment
from backend.jobs.models import UNFINISHED, Resumable
from backend.setups.models import SetupRow, check_name, numbered
from backend.storage.files import WithArrays
from backend.storage.keeping import Kept
from simulation.errors import InputError


class Work(Resumable, Kept):
    """It has a name within its setup, and a folder."""

    #: Each table declares it again, to give it a related name.
    setup = models.ForeignKey(SetupRow, models.PROTECT, related_name="+")
    name = models.SlugField()
    #: Whether it was made only because a pathway needed it.
    implicit = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @classmethod
    def check_free(cls, setup: SetupRow, name: str) -> None:
        check_name(name, what := str(cls._meta.verbose_name))
        if cls._default_manager.filter(setup=setup, name__iexact=name).exists():
            raise InputError(f"The name {name} is taken by another {what}, perhaps in the bin.")

    @classmethod
    def free_name(cls, setup: SetupRow, wanted: str) -> str:
        """That name, with a number if it is taken."""
        named = cls._default_manager.filter(setup=setup)
        return next(name for name in numbered(wanted) if not named.filter(name__iexact=name))

    @property
    def folder(self) -> Path:
        return self.setup.folder / f"{self._meta.verbose_name}s" / str(self.pk)


class RecordingRow(Work):
    """Stimulus frames and spike counts. An uploaded one's setup is only where it is filed."""

    setup = models.ForeignKey(SetupRow, models.PROTECT, related_name="recordings")
    #: The fields of `encoder.sessions.Session`. Empty, if it was uploaded.
    session = models.JSONField(default=dict)
    #: Those of `encoder.recordings.Layout` that are not arrays. Null until it is done.
    layout = models.JSONField(null=True)
    notes = models.JSONField(default=list)

    class Meta:
        db_table = "vision_recording"
        verbose_name = default_related_name = "recording"
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_recording_per_name"),
        )


class EncoderRow(Work):
    setup = models.ForeignKey(SetupRow, models.PROTECT, related_name="encoders")
    recordings = models.ManyToManyField(RecordingRow, related_name="encoders")
    preset = models.CharField(max_length=20)
    #: The fields of `Architecture` and of `Settings`.
    architecture = models.JSONField()
    settings = models.JSONField()
    eye_rounds = models.PositiveSmallIntegerField()
    baselines = models.BooleanField()
    device = models.CharField(max_length=10)
    curve = models.JSONField(default=list)
    #: Of each model, the mean gain on the test trials in nats per spike.
    gains = models.JSONField(null=True)

    class Meta:
        db_table = "vision_encoder"
        verbose_name = default_related_name = "encoder"
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_encoder_per_name"),
        )

    @property
    def path(self) -> Path:
        return self.folder / "encoder.safetensors"

    @property
    def used(self) -> list[RecordingRow]:
        """In the order of its readouts."""
        return list(self.recordings.select_related("setup", "job").order_by("pk"))


class PathwayRow(Work):
    """An encoder's core with a readout for every cell of the map, and a reader of maps."""

    setup = models.ForeignKey(SetupRow, models.PROTECT, related_name="pathways")
    encoder = models.ForeignKey(EncoderRow, models.PROTECT, related_name="pathways")
    scenes = models.PositiveIntegerField()
    scores = models.JSONField(null=True)
    #: The setup's `instant`, trained further on its predictions.
    decoder = models.ForeignKey(DecoderRow, models.PROTECT, null=True, related_name="+")

    class Meta:
        db_table = "vision_pathway"
        verbose_name = default_related_name = "pathway"
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_pathway_per_name"),
        )

    @property
    def path(self) -> Path:
        return self.folder / "pathway.safetensors"

    def companions(self) -> list[Resumable]:
        """The recordings and encoder that were made for it, unless other work waits for them."""
        encoder = self.encoder
        others = encoder.pathways.exclude(pk=self.pk).filter(job__status__in=UNFINISHED)
        if not encoder.implicit or (others.exists() and not encoder.state.finished):
            return []
        waiting = EncoderRow.objects.exclude(pk=encoder.pk).filter(job__status__in=UNFINISHED)
        needed = encoder.recordings.filter(encoders__in=waiting, job__status__in=UNFINISHED)
        return [*(each for each in encoder.used if each.implicit and each not in needed), encoder]


class Percept(Resumable, WithArrays):
    """A picture, and the experiment on its predicted map. Its own job shows it to the eye.

    Its file holds `picture`, and `seen_hz` once that job is done.
    """

    experiment = models.OneToOneField(Experiment, models.CASCADE)
    pathway = models.ForeignKey(PathwayRow, models.PROTECT, related_name="percepts")

    def __str__(self) -> str:
        return self.experiment.title

    def companions(self) -> list[Resumable]:
        return [self.experiment]
