from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.bin import Binning
from backend.api.experiments.confirming import Confirming, MeanMapSerializer
from backend.api.experiments.downloads import Downloads
from backend.api.experiments.playing import Playing
from backend.experiments import forms, privacy
from backend.experiments.arrays import entry_at, mean_map
from backend.experiments.models import Experiment, Result
from backend.experiments.serializers import ResultSerializer, result_fields
from backend.experiments.spikes import SpikesSerializer, spike_fields
from backend.experiments.submission import resubmit, set_tags, submit_experiment
from backend.gallery.lineage import LineageSerializer, lineage
from backend.gallery.search import Found, SearchSerializer, search
from backend.jobs.models import Job
from backend.web import places, responses
from backend.web.requests import validated
from backend.web.schema import RowsField, Shape, TargetMapSerializer, answers


class MapsSerializer(Shape):
    target = TargetMapSerializer(allow_null=True)
    pattern = RowsField(allow_null=True)
    mean = MeanMapSerializer(allow_null=True)
    pattern_id = serializers.IntegerField(allow_null=True)
    bin_um = serializers.FloatField()
    led_pitch_um = serializers.FloatField()


@extend_schema_view(list=extend_schema(parameters=[SearchSerializer]))
class ExperimentViewSet(Binning, Confirming, Downloads, Playing):
    """Targets, a decoder's patterns for them, and their verification in an engine."""

    def get_queryset(self) -> QuerySet[Experiment]:
        """One on a withdrawn target is hidden from its owner, who can still be rid of it."""
        if self.action != "destroy":
            return super().get_queryset()
        return privacy.experiments(user := member(self.request)) | privacy.hidden_own(user)

    def paginate_queryset(self, queryset: Any) -> Any:
        found: Any = Found(search(queryset, member(self.request), self.request.query_params))
        return super().paginate_queryset(found)

    @extend_schema(request=forms.NewExperimentSerializer)
    def create(self, request: Request) -> Response:
        """Queue one. `/ws/experiments/ID/` streams its trials."""
        values = validated(forms.NewExperimentSerializer, request.data)
        return self.answer(submit_experiment(member(request), **values), 201)

    @extend_schema(request=forms.DescriptionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change its title, notes or tags, or who sees it. What is not sent stays as it is."""
        experiment, given = self.controlled(), validated(forms.DescriptionSerializer, request.data)
        changes = {name: value for name, value in given.items() if value is not None}
        if not changes.get("title"):
            changes.pop("title", None)
        with transaction.atomic():
            if "tags" in changes:
                set_tags(experiment, changes.pop("tags"))
            if "private" in changes:
                privacy.set_private(experiment, private=changes.pop("private"))
            Experiment.objects.filter(pk=experiment.pk).update(**changes)
            Job.objects.filter(pk=experiment.job_id).change()
        return self.answer(experiment)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def star(self, request: Request, pk: str) -> Response:
        """Stars are each person's own."""
        (experiment := self.get_object()).starred_by.add(member(request))
        return self.answer(experiment)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def unstar(self, request: Request, pk: str) -> Response:
        (experiment := self.get_object()).starred_by.remove(member(request))
        return self.answer(experiment)

    @extend_schema(request=forms.RerunSerializer)
    @action(detail=True, methods=["post"])
    @answers(201)
    def rerun(self, request: Request, pk: str) -> Response:
        """Queue its patterns again, as a new experiment."""
        earlier, changes = self.get_object(), validated(forms.RerunSerializer, request.data)
        return self.answer(resubmit(earlier, member(request), repeats=earlier, **changes), 201)

    @extend_schema(responses=LineageSerializer)
    @action(detail=True)
    def lineage(self, request: Request, pk: str) -> Response:
        """What it was made from, and what was made from it."""
        return Response(lineage(self.get_object(), member(request)))

    @extend_schema(responses=ResultSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def trials(self, request: Request, pk: str) -> Response:
        """The scores of each trial and control."""
        own = Result.objects.filter(entry__experiment=self.get_object()).order_by("pk")
        results = list(own.select_related("entry"))
        with places.reading():
            for result in results:
                result.maps()
        return Response([result_fields(result) for result in results])

    @extend_schema(parameters=[forms.WhichTargetSerializer], responses=MapsSerializer)
    @action(detail=True)
    def maps(self, request: Request, pk: str) -> Response:
        """One target, its pattern, and the mean of its trials so far."""
        entry = entry_at(experiment := self.get_object(), self.target_index())
        spec, target = experiment.setup.spec, entry.target
        return Response(
            {
                "target": target
                and responses.target_fields(target.array("rates_hz"), target.region(), spec.grid),
                "pattern": entry.pattern and responses.as_rows(entry.pattern.array("pattern")),
                "pattern_id": entry.pattern_id,
                "mean": mean_map(entry),
                "bin_um": spec.bin_um,
                "led_pitch_um": spec.led_pitch_um,
            }
        )

    @extend_schema(parameters=[forms.WhichTrialSerializer], responses=SpikesSerializer)
    @action(detail=True)
    def spikes(self, request: Request, pk: str) -> Response:
        """One trial's raster, population rates and film."""
        which = validated(forms.WhichTrialSerializer, request.query_params)
        return Response(spike_fields(self.get_object(), **which))
