import re
from collections.abc import Iterator
from dataclasses import asdict
from itertools import count
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from backend.jobs.models import Job
from backend.storage.keeping import KEPT, Kept
from simulation.errors import InputError
from simulation.spec import PRESETS, SetupSpec

DEFAULT_SETUP = "implant"
#: The folder of a home that holds them.
CORTICES = "cortices"


def check_name(name: str, what: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}", name):
        raise InputError(f"A {what}'s name is up to 50 letters, digits, hyphens and underscores.")


def numbered(name: str) -> Iterator[str]:
    """A name, and then what to call things when it is taken."""
    yield name
    yield from (f"{name[:44]}-{number}" for number in count(2))


class SetupRow(Kept):
    """It stores a `simulation.setups.Setup`."""

    name = models.SlugField(unique=True)
    #: None, for a preset or if a command made it.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    settings = models.JSONField()
    has_own_light = models.BooleanField(default=False)
    #: The name of the folder that it was imported from, if it is a Mozaik model.
    mozaik_model = models.CharField(max_length=200, blank=True)
    #: Empty until the cortex is built.
    fingerprint = models.CharField(max_length=16, blank=True)
    #: The fingerprint of its cortex, which other setups may share.
    cortex = models.CharField(max_length=16, blank=True)
    #: Whether the controls' trials and the mean map have been simulated.
    has_reference = models.BooleanField(default=False)
    has_samples = models.BooleanField(default=False)
    #: What was found wrong with the files of its preparation, until they are mended.
    damage = models.TextField(blank=True)
    #: Whether its files and scores are still as a release before 0.4.0 left them.
    needs_upgrade = models.BooleanField(default=False)
    #: The latest job that prepares it.
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="setup")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        db_table = "setups_setup"
        verbose_name = "setup"

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, name: str) -> SetupRow:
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
    def cortex_folder(self) -> Path:
        return Path(settings.HOME, CORTICES, self.cortex)

    @property
    def built_folders(self) -> list[Path]:
        """A damaged setup of an earlier release still has its cortex in its own."""
        both = [self.model_folder, self.cortex_folder] if self.cortex else [self.model_folder]
        return both if self.fingerprint else []

    def grown_alike(self) -> list[SetupRow]:
        """The built setups whose cortex this one would grow too."""
        built = SetupRow.objects.filter(mozaik_model="").exclude(cortex="").order_by("pk")
        return [row for row in built if row.spec.growth == self.spec.growth]

    def kin(self) -> list[SetupRow]:
        """Those that share its targets: itself, and all others with its cortex and its map."""
        others = SetupRow.objects.filter(cortex=self.cortex).exclude(cortex="").exclude(pk=self.pk)
        return [self, *(row for row in others if row.spec.grid == self.spec.grid)]

    @property
    def reference_path(self) -> Path:
        return self.folder / "reference.npz"

    @property
    def light_path(self) -> Path:
        return self.folder / "light.npz"
