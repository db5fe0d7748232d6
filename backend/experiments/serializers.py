"""Experiments and recordings as JSON, for the API and the sockets alike."""

from typing import Any

import numpy as np
from django.db.models import Prefetch, QuerySet
from rest_framework import serializers
from rest_framework.reverse import reverse

from backend import responses
from backend.experiments.arrays import ARRAYS
from backend.experiments.limits import LimitsSerializer
from backend.experiments.models import DECODED, Entry, Experiment, Recording
from backend.experiments.submission import MAX_TARGETS, MAX_TRIALS
from backend.jobs.api import JobSerializer
from backend.requests import MAX_ID, MAX_SEED
from simulation.engines.registry import DEFAULT_ENGINE
from simulation.maps import Grid


def experiments() -> QuerySet[Experiment]:
    """With everything that `ExperimentSerializer` reads."""
    entries = Prefetch("entries", Entry.objects.select_related("target"))
    return (
        Experiment.objects.select_related("job", "setup", "owner", "decoder")
        .prefetch_related(entries)
        .order_by("-pk")
    )


class NewExperimentSerializer(serializers.Serializer[Any]):
    targets = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_ID),
        allow_empty=False,
        max_length=MAX_TARGETS,
    )
    decoder = serializers.CharField(default="optimised")
    limits = LimitsSerializer(default=dict)
    engine = serializers.CharField(default=DEFAULT_ENGINE)
    trials = serializers.IntegerField(default=5, min_value=1, max_value=MAX_TRIALS)
    seed = serializers.IntegerField(required=False, min_value=0, max_value=MAX_SEED)
    controls = serializers.BooleanField(required=False, allow_null=True)
    title = serializers.CharField(required=False, allow_blank=True, max_length=200)


class NewPatternSerializer(serializers.Serializer[Any]):
    target = serializers.IntegerField(min_value=1, max_value=MAX_ID)
    decoder = serializers.CharField(default="optimised")
    limits = LimitsSerializer(default=dict)


class ConfirmationSerializer(serializers.Serializer[Any]):
    trials = serializers.IntegerField(required=False, min_value=1, max_value=MAX_TRIALS)


class WhichTrialSerializer(serializers.Serializer[Any]):
    target_index = serializers.IntegerField(default=0, min_value=0, max_value=MAX_TARGETS)
    trial = serializers.IntegerField(default=0, min_value=0, max_value=MAX_TRIALS)


class EntrySerializer(serializers.ModelSerializer[Entry]):
    id = serializers.IntegerField(source="target_id")
    name = serializers.CharField(source="target.name")

    class Meta:
        model = Entry
        fields = ("id", "name", "pattern")


class ExperimentSerializer(serializers.ModelSerializer[Experiment]):
    setup = serializers.CharField(source="setup.name")
    owner = serializers.CharField(source="owner.username")
    decoder = serializers.CharField(source="decoder_kind")
    decoder_name = serializers.CharField(source="decoder.name", allow_null=True)
    transfer = serializers.BooleanField(source="decoder.transfer", default=False)
    targets = EntrySerializer(source="entries", many=True)

    class Meta:
        model = Experiment
        fields = (
            *("id", "title", "owner", "created", "setup", "targets", "decoder", "decoder_id"),
            *("decoder_name", "transfer", "limits", "confirms"),
            *("engine", "trials", "seed", "controls", "scores"),
        )

    def to_representation(self, instance: Experiment) -> dict[str, Any]:
        def link(name: str, *more: str) -> str:
            return reverse(name, [instance.pk, *more], request=self.context.get("request"))

        return {
            **super().to_representation(instance),
            **JobSerializer(instance.job).data,
            "page": link("experiment"),
            "arrays": {name: link("experiment-array", name) for name in ("all", *ARRAYS)},
        }


def recording_fields(recording: Recording) -> dict[str, Any]:
    return {
        "type": "trial" if recording.condition == DECODED else "control",
        "target": recording.entry.target_id,
        "target_index": recording.entry.index,
        "condition": recording.condition,
        "trial": recording.number,
        "engine": recording.engine,
        "scores": recording.scores,
        "target_scores": recording.target_scores,
    }


def recording_maps(recording: Recording, target_hz: np.ndarray, grid: Grid) -> dict[str, Any]:
    """A trial's maps, or a control's pattern and mean maps."""
    rates_hz = recording.array("rates_hz").mean(0)
    maps = {
        **responses.map_fields(rates_hz, grid),
        "difference_hz": responses.as_rows(rates_hz - target_hz),
    }
    if recording.condition != DECODED:
        maps["pattern"] = responses.as_rows(recording.array("pattern"))
    return maps
