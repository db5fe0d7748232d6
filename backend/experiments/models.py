from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from backend.decoders.models import DecoderRow
from backend.jobs.models import Job, Resumable, Status
from backend.setups.models import SetupRow
from backend.storage.files import WithArrays
from backend.storage.keeping import Kept
from backend.targets.models import Target
from simulation.errors import DamagedError
from simulation.light import Light, Timing
from simulation.spec import SetupSpec
from simulation.trials import Spikes

#: The condition of the decoder's own pattern. Every other condition is a control.
DECODED = "decoded"
#: In place of a decoder's kind.
OWN_LIGHT = "own-light"
_QUICK_TO_READ_BYTES = 2**22


class Pattern(WithArrays):
    """A decoder's answer for a target, kept so that what is verified is what was previewed.

    Or a member's own light, which goes with its last experiment. If that has more than one frame
    or colour, its file also holds `drives`.
    """

    #: None, for a member's own light.
    target = models.ForeignKey(Target, models.PROTECT, null=True, related_name="patterns")
    #: For a member's own light, what `own_light.described` gives.
    own = models.JSONField(null=True)
    #: None, if it came in a bundle.
    decoder = models.ForeignKey(DecoderRow, models.PROTECT, null=True, related_name="patterns")
    #: See `backend.experiments.limits`. The key is a hash of them.
    limits = models.JSONField(default=dict)
    limits_key = models.CharField(max_length=64, blank=True)
    #: What its target was taken for.
    target_kind = models.CharField(max_length=10, blank=True)
    light = models.JSONField()
    #: Who has had it decoded. Others reach it only through an experiment.
    askers = models.ManyToManyField(User, related_name="+")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["target", "decoder", "limits_key", "target_kind"],
                name="one_pattern_per_decode",
            ),
        )

    def __str__(self) -> str:
        return str(self.own["name"]) if self.own else f"{self.decoder} for {self.target}"

    @property
    def is_flash(self) -> bool:
        return not self.own or bool(self.own["flash"])

    def shown(self, spec: SetupSpec) -> Light:
        has_more = self.own and self.own["frames"] * self.own.get("colours", 1) > 1
        drives = self.array("drives" if has_more else "pattern")
        return Timing(**(self.own["timing"] if self.own else {})).light(drives, spec)


class Batch(models.Model):
    """Experiments on the same targets, with different decoders or limits on light."""

    title = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.title


def _sortable(score: str) -> models.GeneratedField:
    """A score's mean in a column of its own, so that sorting parses no JSON."""
    mean = Cast(KT(f"scores__{score}__mean"), models.FloatField())
    return models.GeneratedField(expression=mean, output_field=models.FloatField(), db_persist=True)


class Experiment(Resumable, Kept):
    setup = models.ForeignKey(SetupRow, models.PROTECT, related_name="experiments")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    title = models.CharField(max_length=200)
    notes = models.TextField(blank=True)
    private = models.BooleanField(default=False)
    starred_by = models.ManyToManyField(User, related_name="+")
    decoder_kind = models.CharField(max_length=30)
    #: Empty while a decoder of that kind is being fitted, or if its patterns came in a bundle.
    decoder = models.ForeignKey(DecoderRow, models.PROTECT, null=True, related_name="experiments")
    limits = models.JSONField(default=dict)
    #: Whether its scores cover only some bins, by its limits or by a target's own region.
    regional = models.BooleanField(default=False)
    engine = models.CharField(max_length=20)
    trials = models.PositiveIntegerField()
    seed = models.PositiveBigIntegerField()
    #: Whether to simulate the controls that depend on the target.
    controls = models.BooleanField()
    scores = models.JSONField(null=True)
    error_removed = _sortable("error_removed")
    mse = _sortable("mse")
    one_minus_ssim = _sortable("one_minus_ssim")
    column_rmse_hz = _sortable("column_rmse_hz")
    column_correlation = _sortable("column_correlation")
    #: The experiment whose patterns it checks again.
    confirms = models.ForeignKey("self", models.SET_NULL, null=True, related_name="confirmations")
    #: The experiment that it runs again.
    repeats = models.ForeignKey("self", models.SET_NULL, null=True, related_name="repetitions")
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="experiments")
    #: Where its patterns were decoded, if they came in a bundle. See `OriginSerializer`.
    origin = models.JSONField(null=True)
    #: Whether its trials came in that bundle too.
    imported = models.BooleanField(default=False)
    #: Of Optoscribe, when it was submitted.
    release = models.CharField(max_length=40, blank=True)
    on_leaderboard = models.BooleanField(default=False)
    job = models.OneToOneField(Job, models.PROTECT)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    def companions(self) -> list[Resumable]:
        return [percept] if (percept := getattr(self, "percept", None)) else []

    @property
    def partial(self) -> bool:
        """Whether its scores lack some of what was asked for."""
        return self.status != Status.DONE

    @property
    def own_light(self) -> dict[str, Any] | None:
        """See `Pattern.own`."""
        pattern = self.decoder_kind == OWN_LIGHT and self.entries.all()[0].pattern
        return pattern.own if pattern else None

    @property
    def light_used(self) -> dict[str, float]:
        """Over all its targets so far. It is empty until that is known."""
        if self.scores:
            return dict(self.scores.get("light", {}))
        pattern = self.decoder_kind == OWN_LIGHT and self.entries.all()[0].pattern
        return pattern.light if pattern else {}

    @property
    def overheats(self) -> bool:
        return self.setup.spec.overheats(self.light_used)

    @property
    def is_flash(self) -> bool:
        return bool((self.own_light or {}).get("flash", True))

    @property
    def duration_ms(self) -> int:
        """Of each trial."""
        return int((self.own_light or {}).get("duration_ms", self.setup.spec.trial_ms))

    @property
    def targeted(self) -> list[Entry]:
        return [entry for entry in self.entries.all() if entry.target_id]

    @property
    def decoder_name(self) -> str | None:
        if self.decoder_kind == OWN_LIGHT:
            return OWN_LIGHT
        return self.decoder.name if self.decoder else self.origin and self.origin["decoder_name"]

    @property
    def transfer(self) -> bool:
        return (
            self.decoder.transfer if self.decoder else bool(self.origin and self.origin["transfer"])
        )

    @property
    def log_path(self) -> Path:
        """Where its engine's output goes, if the engine keeps any."""
        return Path(settings.HOME, "experiments", str(self.pk), "engine.log")


class Tag(models.Model):
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="tags")
    name = models.CharField(max_length=40)
    #: Tags that differ only in letter case are the same.
    key = models.CharField(max_length=120, db_index=True, default="")

    class Meta:
        ordering = ("name",)
        constraints = (
            models.UniqueConstraint(fields=["experiment", "name"], name="one_tag_per_name"),
        )

    def __str__(self) -> str:
        return self.name


class Entry(models.Model):
    """One of an experiment's targets, or a member's own light that has none."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="entries")
    index = models.PositiveIntegerField()
    target = models.ForeignKey(Target, models.PROTECT, null=True, related_name="+")
    pattern = models.ForeignKey(Pattern, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ("index",)
        constraints = (
            models.UniqueConstraint(fields=["experiment", "index"], name="one_entry_per_index"),
        )

    def __str__(self) -> str:
        return str(self.target or self.pattern)


class Result(WithArrays):
    """One trial of the decoder's pattern, with its spikes, or all the trials of a control.

    Its file holds `rates_hz`, shaped (trial, row, column). A trial's also holds `spike_cell` and
    `spike_step`, a film's trial `frame_counts` too, and a control's `pattern`.
    """

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="results")
    condition = models.CharField(max_length=20)
    number = models.PositiveIntegerField()
    engine = models.CharField(max_length=20)
    #: The mean of each score over this result. Without a target there are none.
    scores = models.JSONField(null=True)
    #: Estimates for its target and condition, up to and including this result.
    target_scores = models.JSONField(null=True)
    #: Whether its file was found damaged. Its scores are from when it was whole.
    damaged = models.BooleanField(default=False)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["entry", "condition", "number"], name="one_recording_per_trial"
            ),
        )

    def __str__(self) -> str:
        return f"{self.condition} {self.number}"

    def spikes(self) -> Spikes | None:
        arrays = self.salvage("spike_cell", "spike_step")
        return Spikes(arrays["spike_cell"], arrays["spike_step"]) if arrays else None

    def maps(self) -> dict[str, np.ndarray] | None:
        """Reading all of it would notice any damage, but a long film's spikes take seconds."""
        is_long = self.path.exists() and self.path.stat().st_size > _QUICK_TO_READ_BYTES
        return self.salvage(*(["rates_hz"] if is_long and self.condition == DECODED else []))

    def salvage(self, *names: str) -> dict[str, np.ndarray] | None:
        """As `load`, but damage only marks it. One that is marked must be whole to open again."""
        try:
            arrays = self.load() if self.damaged else self.load(*names)
        except DamagedError:
            arrays = None
        if self.damaged != (arrays is None):
            self.damaged = arrays is None
            Result.objects.filter(pk=self.pk).update(damaged=self.damaged)
            Job.objects.filter(experiment__entries=self.entry_id).change()
        return arrays
