from pathlib import Path

from django.db import models

from backend.experiments.models import Experiment
from backend.jobs.models import UNFINISHED, Resumable
from backend.keeping import Kept
from backend.setups.models import Decoder, Setup, check_name, numbered
from backend.stored import WithArrays
from simulation.errors import InputError


class Work(Resumable, Kept):
    """It has a name within its setup, and a folder."""

    setup = models.ForeignKey(Setup, models.PROTECT, related_name="%(class)ss")
    name = models.SlugField()
    #: Whether it was made only because a pathway needed it.
    implicit = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_%(class)s_per_name"),
        )

    def __str__(self) -> str:
        return self.name

    @classmethod
    def check_free(cls, setup: Setup, name: str) -> None:
        check_name(name, what := str(cls._meta.verbose_name))
        if cls._default_manager.filter(setup=setup, name__iexact=name).exists():
            raise InputError(f"The name {name} is taken by another {what}, perhaps in the bin.")

    @classmethod
    def free_name(cls, setup: Setup, wanted: str) -> str:
        """That name, with a number if it is taken."""
        named = cls._default_manager.filter(setup=setup)
        return next(name for name in numbered(wanted) if not named.filter(name__iexact=name))

    @property
    def folder(self) -> Path:
        return self.setup.folder / f"{self._meta.model_name}s" / str(self.pk)


class Recording(Work):
    """Stimulus frames and spike counts. An uploaded one's setup is only where it is filed."""

    #: The fields of `encoder.sessions.Session`. Empty, if it was uploaded.
    session = models.JSONField(default=dict)
    #: Those of `encoder.recordings.Layout` that are not arrays. Null until it is done.
    layout = models.JSONField(null=True)
    notes = models.JSONField(default=list)


class Encoder(Work):
    recordings = models.ManyToManyField(Recording, related_name="encoders")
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

    @property
    def path(self) -> Path:
        return self.folder / "encoder.safetensors"

    @property
    def used(self) -> list[Recording]:
        """In the order of its readouts."""
        return list(self.recordings.select_related("setup", "job").order_by("pk"))


class Pathway(Work):
    """An encoder's core with a readout for every cell of the map, and a reader of maps."""

    encoder = models.ForeignKey(Encoder, models.PROTECT, related_name="pathways")
    scenes = models.PositiveIntegerField()
    scores = models.JSONField(null=True)
    #: The setup's `instant`, trained further on its predictions.
    decoder = models.ForeignKey(Decoder, models.PROTECT, null=True, related_name="+")

    @property
    def path(self) -> Path:
        return self.folder / "pathway.safetensors"

    def companions(self) -> list[Resumable]:
        """The recordings and encoder that were made for it, unless other work waits for them."""
        encoder = self.encoder
        others = encoder.pathways.exclude(pk=self.pk).filter(job__status__in=UNFINISHED)
        if not encoder.implicit or (others.exists() and not encoder.state.finished):
            return []
        waiting = Encoder.objects.exclude(pk=encoder.pk).filter(job__status__in=UNFINISHED)
        needed = encoder.recordings.filter(encoders__in=waiting, job__status__in=UNFINISHED)
        return [*(each for each in encoder.used if each.implicit and each not in needed), encoder]


class Percept(Resumable, WithArrays):
    """A picture, and the experiment on its predicted map. Its own job shows it to the eye.

    Its file holds `picture`, and `seen_hz` once that job is done.
    """

    experiment = models.OneToOneField(Experiment, models.CASCADE)
    pathway = models.ForeignKey(Pathway, models.PROTECT, related_name="percepts")

    def __str__(self) -> str:
        return self.experiment.title

    def companions(self) -> list[Resumable]:
        return [self.experiment]
