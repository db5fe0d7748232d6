"""Experiments and results as JSON, for the API and the sockets alike."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers
from rest_framework.reverse import reverse

from backend.experiments import privacy
from backend.experiments.arrays import ARRAYS
from backend.experiments.films import FILM_ARRAYS
from backend.experiments.limits import LimitsField
from backend.experiments.models import DECODED, Entry, Experiment, Result
from backend.experiments.own_light import OwnLightSerializer
from backend.experiments.score_shapes import (
    ScoresSerializer,
    TargetScoresSerializer,
    TrialScoresSerializer,
)
from backend.jobs.serializers import JOB_FIELDS, ResumableSerializer
from backend.web import responses
from backend.web.schema import Shape
from decoder.target_kinds import TARGET_KINDS
from simulation.errors import DamagedError


def with_stars(rows: QuerySet[Experiment], user: User) -> QuerySet[Experiment]:
    stars = Experiment.starred_by.through.objects.filter(experiment=OuterRef("pk"), user=user)
    return rows.annotate(starred=Exists(stars))


def experiments(user: User) -> QuerySet[Experiment]:
    """Those that the user sees, with everything that `ExperimentSerializer` reads."""
    damaged = Result.objects.filter(entry__experiment=OuterRef("pk"), damaged=True)
    entries = Prefetch("entries", Entry.objects.select_related("target", "pattern"))
    return (
        with_stars(privacy.experiments(user), user)
        .annotate(damaged=Exists(damaged))
        .select_related("job", "setup", "owner", "decoder")
        .prefetch_related(entries, "tags")
        .order_by("-pk")
    )


class EntrySerializer(serializers.ModelSerializer[Entry]):
    id = serializers.IntegerField(source="target_id")
    name = serializers.CharField(source="target.name")
    kind = serializers.ChoiceField(list(TARGET_KINDS), source="target.kind")

    class Meta:
        model = Entry
        fields = ("id", "name", "kind", "pattern")


@extend_schema_field(ScoresSerializer)
class ScoresField(serializers.JSONField):
    pass


class ExperimentSerializer(ResumableSerializer[Experiment]):
    decoder = serializers.CharField(source="decoder_kind")
    decoder_id = serializers.IntegerField(allow_null=True)
    decoder_name = serializers.CharField(allow_null=True)
    transfer = serializers.BooleanField()
    targets = EntrySerializer(source="targeted", many=True)
    light = OwnLightSerializer(source="own_light", allow_null=True, help_text="If not decoded.")
    limits = LimitsField()
    scores = ScoresField(allow_null=True)
    tags = serializers.ListField(child=serializers.CharField(), source="tags.all")
    starred = serializers.BooleanField(help_text="By the user who asks.")
    partial = serializers.BooleanField(help_text="Whether trials are lacking.")  # type: ignore[assignment]
    damaged = serializers.BooleanField(help_text="Whether a trial's file was found damaged.")
    convention = serializers.CharField(source="setup.spec.convention")
    overheats = serializers.BooleanField(
        help_text="Whether it passes its setup's limit on warming."
    )
    page = serializers.SerializerMethodField()
    arrays = serializers.SerializerMethodField()

    class Meta:
        model = Experiment
        fields = (
            *("id", "title", "notes", "tags", "starred", "private", "owner", "created", "setup"),
            *("targets", "decoder", "decoder_id", "decoder_name", "transfer", "limits", "light"),
            *("confirms", "repeats", "batch", "imported", "engine", "trials", "seed", "controls"),
            *("scores", "convention", "overheats", "partial", "regional", "damaged"),
            *(*JOB_FIELDS, "page", "arrays"),
        )

    def get_page(self, experiment: Experiment) -> str:
        return reverse("experiment", [experiment.pk], request=self.context.get("request"))

    def get_arrays(self, experiment: Experiment) -> dict[str, str]:
        whole = reverse(
            "experiment-array", [experiment.pk, "all"], request=self.context.get("request")
        )
        return {
            name: f"{whole.removesuffix('all/')}{name}/" for name in ("all", *ARRAYS, *FILM_ARRAYS)
        }


@extend_schema_serializer(component_name="Recording")
class ResultSerializer(Shape):
    type = serializers.ChoiceField(["trial", "control"])
    target = serializers.IntegerField(allow_null=True)
    target_index = serializers.IntegerField()
    condition = serializers.CharField()
    trial = serializers.IntegerField()
    engine = serializers.CharField()
    scores = TrialScoresSerializer(allow_null=True)
    target_scores = TargetScoresSerializer(allow_null=True)
    damaged = serializers.BooleanField(help_text="If so, it has its scores but no maps.")


def result_fields(result: Result) -> dict[str, Any]:
    return {
        "type": "trial" if result.condition == DECODED else "control",
        "target": result.entry.target_id,
        "target_index": result.entry.index,
        "condition": result.condition,
        "trial": result.number,
        "engine": result.engine,
        "scores": result.scores,
        "target_scores": result.target_scores,
        "damaged": result.damaged,
    }


def result_maps(result: Result) -> dict[str, Any]:
    """A trial's maps, or a control's pattern and mean maps. A damaged one has none."""
    if (arrays := result.maps()) is None:
        return {}
    target, rates_hz = result.entry.target, arrays["rates_hz"].mean(0)
    maps = responses.map_fields(rates_hz, result.entry.experiment.setup.spec.grid)
    with suppress(DamagedError):
        if target:
            maps["difference_hz"] = responses.as_rows(rates_hz - target.array("rates_hz"))
    if result.condition != DECODED:
        maps["pattern"] = responses.as_rows(arrays["pattern"])
    return maps
