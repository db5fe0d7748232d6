from dataclasses import asdict
from pathlib import Path

from django.conf import settings
from django.db import models

from backend.jobs.models import Job
from simulation.errors import InputError
from simulation.spec import PRESETS, SetupSpec

DEFAULT_SETUP = "small"
#: What users may ask for by name, and where the class of each lives.
DECODER_KINDS = {
    "optimised": "decoder.optimised:Optimised",
    "proportional": "decoder.proportional:Proportional",
}


class Setup(models.Model):
    name = models.SlugField(unique=True)
    settings = models.JSONField()
    has_own_light = models.BooleanField(default=False)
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

    def find_decoder(self, name: str) -> "Decoder | None":
        """A decoder by name or id, or the latest of a kind. None if that is yet to be fitted."""
        if name in DECODER_KINDS:
            return self.decoders.filter(kind=name).order_by("pk").last()
        stored = list(self.decoders.all())
        for decoder in stored:
            if name in (decoder.name, str(decoder.pk)):
                return decoder
        known = sorted({*DECODER_KINDS, *(decoder.name for decoder in stored)})
        raise InputError(
            f"Setup {self.name} has no decoder {name!r}. Choose from: {', '.join(known)}."
        )


class Dataset(models.Model):
    """Simulated pairs of a pattern and its spikes. The row appears when all chunks are stored."""

    setup = models.ForeignKey(Setup, models.PROTECT, related_name="datasets")
    name = models.SlugField()
    pairs = models.PositiveIntegerField()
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


class Decoder(models.Model):
    setup = models.ForeignKey(Setup, models.PROTECT, related_name="decoders")
    kind = models.CharField(max_length=30)
    name = models.SlugField()
    settings = models.JSONField()
    datasets = models.ManyToManyField(Dataset, related_name="decoders")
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
