import re
from dataclasses import asdict
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from backend.jobs.models import Job, Resumable
from backend.keeping import KEPT, Kept
from decoder.presets import THESIS
from decoder.schedule import FULL, STARTER
from simulation.errors import InputError
from simulation.spec import PRESETS, SetupSpec

DEFAULT_SETUP = "small"
#: The kinds that a setup is prepared with, in the order that they are fitted.
PREPARED_KINDS = ("proportional", "optimised", "instant")


def prepared_names(kind: str) -> tuple[str, ...]:
    """The names under which a preparation stores decoders of a kind."""
    return (kind, *(f"{kind}-{level.name}" for level in (STARTER, FULL)))


def check_name(name: str, what: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}", name):
        raise InputError(f"A {what}'s name is up to 50 letters, digits, hyphens and underscores.")


class Setup(models.Model):
    name = models.SlugField(unique=True)
    settings = models.JSONField()
    has_own_light = models.BooleanField(default=False)
    #: The name of the folder that it was imported from, if it is a Mozaik model.
    mozaik_model = models.CharField(max_length=200, blank=True)
    #: Empty until the cortex is built.
    fingerprint = models.CharField(max_length=16, blank=True)
    #: Whether the controls' trials and the mean map have been simulated.
    has_reference = models.BooleanField(default=False)
    has_samples = models.BooleanField(default=False)
    #: The latest job that prepares it.
    job = models.OneToOneField(Job, models.PROTECT, null=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, name: str) -> "Setup":
        """A stored setup, or a preset, which is stored on first use."""
        if setup := cls.objects.filter(name=name).first():
            return setup
        if name in PRESETS:
            return cls.objects.get_or_create(
                name=name, defaults={"settings": asdict(PRESETS[name])}
            )[0]
        known = sorted({*PRESETS, *cls.objects.values_list("name", flat=True)})
        raise InputError(f"There is no setup named {name!r}. Choose from: {', '.join(known)}.")

    @property
    def spec(self) -> SetupSpec:
        return SetupSpec.from_dict(self.settings)

    @property
    def folder(self) -> Path:
        return Path(settings.HOME, "setups", str(self.pk))

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    @property
    def reference_path(self) -> Path:
        return self.folder / "reference.npz"

    @property
    def light_path(self) -> Path:
        return self.folder / "light.npz"

    @property
    def kept_decoders(self) -> list["Decoder"]:
        return list(self.decoders.filter(KEPT).prefetch_related("datasets").order_by("pk"))

    @property
    def kept_datasets(self) -> list["Dataset"]:
        return list(self.datasets.filter(KEPT).defer("statistics").order_by("pk"))

    def find_decoder(self, name: str) -> "Decoder | None":
        """A decoder by name, id or kind. None if the setup's preparation has yet to fit it.

        A prepared kind means the best that the preparation fitted, so that nobody's training or
        upload changes the whole lab's default. Any other kind means the latest.
        """
        if name in PREPARED_KINDS:
            return self.decoders.filter(name__in=prepared_names(name)).order_by("pk").last()
        stored = self.kept_decoders
        if name in THESIS and (of_kind := [each for each in stored if each.kind == name]):
            return of_kind[-1]
        for decoder in stored:
            if name in (decoder.name, str(decoder.pk)):
                return decoder
        known = sorted({*PREPARED_KINDS, *(decoder.name for decoder in stored)})
        raise InputError(
            f"Setup {self.name} has no decoder {name!r}. Choose from: {', '.join(known)}."
        )


class Origin(models.TextChoices):
    CALIBRATION = "calibration"
    GENERATORS = "generators"
    PICTURES = "pictures"
    #: Recorded elsewhere. Its setup is only where it is filed, and where its decoders are tried.
    IMPORTED = "imported"


class Dataset(Resumable, Kept):
    """Pairs of a pattern and the activity that it evoked."""

    setup = models.ForeignKey(Setup, models.PROTECT, related_name="datasets")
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

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_dataset_per_name"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return self.setup.folder / "datasets" / self.name


class Decoder(Kept):
    setup = models.ForeignKey(Setup, models.PROTECT, related_name="decoders")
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
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_decoder_per_name"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return self.setup.folder / "decoders" / f"{self.name}.safetensors"
