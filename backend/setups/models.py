import re
from collections.abc import Iterator
from dataclasses import asdict
from itertools import count
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from backend.jobs.models import Job, Resumable
from backend.keeping import KEPT, Kept
from decoder.presets import THESIS
from decoder.schedule import FULL, STARTER
from learning.datasets import require_whole
from simulation.errors import InputError
from simulation.spec import PRESETS, SetupSpec

DEFAULT_SETUP = "small"
#: The kinds that a setup is prepared with, in the order that they are fitted.
PREPARED_KINDS = ("proportional", "optimised", "instant")


def prepared_names(kind: str) -> tuple[str, ...]:
    """The names under which a preparation stores decoders of a kind, from worst to best."""
    return (kind, *(f"{kind}-{level.name}" for level in (STARTER, FULL)))


def check_name(name: str, what: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}", name):
        raise InputError(f"A {what}'s name is up to 50 letters, digits, hyphens and underscores.")


def numbered(name: str) -> Iterator[str]:
    """A name, and then what to call things when it is taken."""
    yield name
    yield from (f"{name[:44]}-{number}" for number in count(2))


class Setup(Kept):
    name = models.SlugField(unique=True)
    #: None, for a preset or if a command made it.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    settings = models.JSONField()
    has_own_light = models.BooleanField(default=False)
    #: The name of the folder that it was imported from, if it is a Mozaik model.
    mozaik_model = models.CharField(max_length=200, blank=True)
    #: Empty until the cortex is built.
    fingerprint = models.CharField(max_length=16, blank=True)
    #: Whether the controls' trials and the mean map have been simulated.
    has_reference = models.BooleanField(default=False)
    has_samples = models.BooleanField(default=False)
    #: What was found wrong with the files of its preparation, until they are mended.
    damage = models.TextField(blank=True)
    #: Whether its files and scores are still as a release before 0.4.0 left them.
    needs_upgrade = models.BooleanField(default=False)
    #: The latest job that prepares it.
    job = models.OneToOneField(Job, models.PROTECT, null=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, name: str) -> Setup:
        """A stored setup, or a preset, which is stored on first use."""
        if setup := cls.objects.filter(name=name).first():
            if setup.deleted:
                raise InputError(f"Setup {name} is in the bin. Restore it, or choose another.")
            return setup
        if name in PRESETS:
            return cls.objects.get_or_create(
                name=name, defaults={"settings": asdict(PRESETS[name])}
            )[0]
        known = sorted({*PRESETS, *cls.objects.filter(KEPT).values_list("name", flat=True)})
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
    def kept_decoders(self) -> list[Decoder]:
        return list(self.decoders.filter(KEPT).prefetch_related("datasets").order_by("pk"))

    @property
    def kept_datasets(self) -> list[Dataset]:
        return list(self.datasets.filter(KEPT).defer("statistics").order_by("pk"))

    def find_decoder(self, name: str) -> Decoder | None:
        """A decoder by name, id or kind. None if the setup's preparation has yet to fit it.

        A prepared kind means the best that the preparation fitted, so that nobody's training or
        upload changes the whole lab's default. Any other kind means the latest.
        """
        if name in PREPARED_KINDS:
            names = prepared_names(name)
            fitted = self.decoders.filter(name__in=names)
            return max(fitted, key=lambda each: names.index(each.name), default=None)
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

    def whole_folder(self) -> Path:
        """To learn from, once it is done."""
        require_whole(self.folder, self.pairs)
        return self.folder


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
    #: Whether its file was lost, and a preparation has fitted another in its place.
    lost = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["setup", "name"], name="one_decoder_per_name"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def is_prepared(self) -> bool:
        """Whether its setup's preparation fitted it."""
        return self.kind in PREPARED_KINDS and self.name in prepared_names(self.kind)

    @property
    def path(self) -> Path:
        return self.setup.folder / "decoders" / f"{self.name}.safetensors"
