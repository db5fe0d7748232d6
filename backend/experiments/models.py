from pathlib import Path

from django.conf import settings
from django.db import models

from backend.jobs.models import Job
from backend.setups.models import Decoder, Setup
from backend.stored import WithArrays
from backend.targets.models import Target

#: The condition of the decoder's own pattern. Every other condition is a control.
DECODED = "decoded"


class Pattern(WithArrays):
    """A decoder's answer for a target, kept so that what is verified is what was previewed."""

    target = models.ForeignKey(Target, models.PROTECT, related_name="patterns")
    decoder = models.ForeignKey(Decoder, models.PROTECT, related_name="patterns")
    #: See `backend.experiments.limits`. The key is a hash of them.
    limits = models.JSONField(default=dict)
    limits_key = models.CharField(max_length=64, blank=True)
    light = models.JSONField()

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["target", "decoder", "limits_key"], name="one_pattern_per_decode"
            ),
        )

    def __str__(self) -> str:
        return f"{self.decoder} for {self.target}"


class Experiment(models.Model):
    setup = models.ForeignKey(Setup, models.PROTECT, related_name="experiments")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    title = models.CharField(max_length=200)
    decoder_kind = models.CharField(max_length=30)
    #: Empty while a decoder of that kind is still being fitted.
    decoder = models.ForeignKey(Decoder, models.PROTECT, null=True, related_name="experiments")
    limits = models.JSONField(default=dict)
    engine = models.CharField(max_length=20)
    trials = models.PositiveIntegerField()
    seed = models.PositiveBigIntegerField()
    #: Whether to simulate the controls that depend on the target.
    controls = models.BooleanField()
    scores = models.JSONField(null=True)
    #: The experiment whose patterns it checks again.
    confirms = models.ForeignKey("self", models.PROTECT, null=True, related_name="confirmations")
    on_leaderboard = models.BooleanField(default=False)
    job = models.OneToOneField(Job, models.PROTECT)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    @property
    def log_path(self) -> Path:
        """Where its engine's output goes, if the engine keeps any."""
        return Path(settings.HOME, "experiments", str(self.pk), "engine.log")


class Entry(models.Model):
    """One of an experiment's targets."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="entries")
    index = models.PositiveIntegerField()
    target = models.ForeignKey(Target, models.PROTECT, related_name="+")
    pattern = models.ForeignKey(Pattern, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ("index",)
        constraints = (
            models.UniqueConstraint(fields=["experiment", "index"], name="one_entry_per_index"),
        )

    def __str__(self) -> str:
        return str(self.target)


class Recording(WithArrays):
    """One trial of the decoder's pattern, with its spikes, or all the trials of a control.

    Its file holds `rates_hz`, shaped (trial, row, column). A trial's also holds `spike_cell` and
    `spike_step`, and a control's `pattern`.
    """

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="recordings")
    condition = models.CharField(max_length=20)
    number = models.PositiveIntegerField()
    engine = models.CharField(max_length=20)
    #: The mean of each score over this recording.
    scores = models.JSONField()
    #: Estimates for its target and condition, up to and including this recording.
    target_scores = models.JSONField()

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["entry", "condition", "number"], name="one_recording_per_trial"
            ),
        )

    def __str__(self) -> str:
        return f"{self.condition} {self.number}"
