import time
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member, require_control
from backend.api.vision.base import InSetupSerializer
from backend.bin import disposal
from backend.jobs import resuming
from backend.jobs.serializers import JobSerializer
from backend.targets.choices import MAX_SEEN_TRIALS
from backend.vision.models import Percept
from backend.vision.pathways import find_pathway
from backend.vision.percepts import DEFAULT_TRIALS, chain, create_percept, percepts_for, state_of
from backend.web import places, responses
from backend.web.requests import MAX_SEED, named_file, validated
from backend.web.schema import BY_SETUP, RowsField, Shape, answers, sends_file

_WAIT_S, _POLL_S = 45.0, 0.05


class NewPerceptSerializer(InSetupSerializer):
    file = serializers.FileField(help_text="A picture. Its central square fills the eye's field.")
    title = serializers.CharField(required=False, allow_blank=True, max_length=200)
    pathway = serializers.CharField(required=False, help_text="By default, the setup's own.")
    decoder = serializers.CharField(required=False, help_text="By default, the pathway's own.")
    trials = serializers.IntegerField(
        default=DEFAULT_TRIALS,
        min_value=1,
        max_value=MAX_SEEN_TRIALS,
        help_text="To average, under light and under vision alike.",
    )
    seed = serializers.IntegerField(required=False, min_value=0, max_value=MAX_SEED)
    private = serializers.BooleanField(default=False)
    wait = serializers.BooleanField(
        default=None, allow_null=True, help_text=f"For the end, up to {_WAIT_S:g} s, unless false."
    )


class WaitSerializer(Shape):
    wait = serializers.BooleanField(default=False, help_text=f"For the end, up to {_WAIT_S:g} s.")


class LikenessSerializer(Shape):
    pixels = serializers.FloatField(help_text="The correlation with the picture's.")
    edges = serializers.FloatField(help_text="That of their Gabor amplitudes.")


class PerceptSummarySerializer(JobSerializer):
    title = serializers.CharField()
    experiment = serializers.IntegerField()
    pathway = serializers.CharField()
    owner = serializers.CharField()
    private = serializers.BooleanField()
    trials = serializers.IntegerField(help_text="As many as were asked for.")

    class Meta(JobSerializer.Meta):
        fields: Any = (
            *("id", "title", "experiment", "pathway", "owner", "private", "trials"),
            *JobSerializer.Meta.fields,
        )


def _summary(percept: Percept) -> dict[str, Any]:
    experiment = percept.experiment
    return {
        **{"id": percept.pk, "experiment": experiment.pk, "pathway": percept.pathway.name},
        **{name: getattr(experiment, name) for name in ("title", "private", "trials")},
        **JobSerializer(state_of(percept)).data,
        "owner": experiment.owner.username,
    }


def _arrays(links: dict[str, Any]) -> dict[str, np.ndarray]:
    return {name: link for name, link in links.items() if isinstance(link, np.ndarray)}


class PerceptSerializer(PerceptSummarySerializer):
    """What is not ready yet is null."""

    evoked_trials = serializers.IntegerField(help_text="How many `evoked_hz` averages.")
    seen_trials = serializers.IntegerField(help_text="How many `seen_hz` averages.")
    picture = RowsField(help_text="The part over the map, at 0.1° per pixel.")
    predicted_hz = RowsField()
    pattern = RowsField(allow_null=True)
    evoked_hz = RowsField(allow_null=True, help_text="The mean of the pattern's trials.")
    percept = RowsField(allow_null=True)
    percept_likeness = LikenessSerializer(allow_null=True)
    seen_hz = RowsField(allow_null=True, help_text="The mean of natural vision's trials.")
    natural_percept = RowsField(allow_null=True)
    natural_percept_likeness = LikenessSerializer(allow_null=True)
    blurred_hz = serializers.DictField(child=RowsField(), help_text="Each map at column scale.")

    class Meta(JobSerializer.Meta):
        fields: Any = (
            *(*PerceptSummarySerializer.Meta.fields, "evoked_trials", "seen_trials"),
            *("picture", "predicted_hz", "pattern", "evoked_hz", "percept", "percept_likeness"),
            *("seen_hz", "natural_percept", "natural_percept_likeness", "blurred_hz"),
        )


class PerceptViewSet(viewsets.GenericViewSet[Percept]):
    """A picture's way through the prosthesis. It lives and is shared as its experiment is."""

    queryset = Percept.objects.none()
    serializer_class: Any = PerceptSerializer

    def get_queryset(self) -> QuerySet[Percept]:
        percepts = percepts_for(member(self.request)).order_by("-pk")
        return percepts.select_related(
            "job", "experiment__job", "experiment__owner", "pathway__setup"
        )

    def _answer(self, percept: Percept, status: int = 200, *, wait: bool = False) -> Response:
        deadline = time.monotonic() + _WAIT_S
        while wait and not state_of(percept).finished and time.monotonic() < deadline:
            places.release_connection()
            time.sleep(_POLL_S)
            for job in (percept.state, percept.experiment.job):
                job.refresh_from_db()
        if wait:  # it may have been hidden meanwhile
            percept = get_object_or_404(self.get_queryset(), pk=percept.pk)
        arrays = _arrays(links := chain(percept))
        blurred = {
            name.removesuffix("_hz"): responses.as_rows(
                percept.pathway.setup.spec.grid.blur(own), 2
            )
            for name, own in arrays.items()
            if name.endswith("_hz")
        }
        fields = {
            **_summary(percept),
            **links,
            **{name: responses.as_rows(array) for name, array in arrays.items()},
        }
        return Response({**fields, "blurred_hz": blurred}, status)

    @extend_schema(request={"multipart/form-data": NewPerceptSerializer})
    def create(self, request: Request) -> Response:
        """Predict its map, decode that, verify the pattern, and read the result as a picture."""
        values = validated(NewPerceptSerializer, request.data)
        pathway = find_pathway(values.pop("setup"), values.pop("pathway", None))
        file, wait = named_file(values.pop("file")), values.pop("wait") is not False
        return self._answer(
            create_percept(pathway, file, member(request), **values), 201, wait=wait
        )

    @extend_schema(parameters=[WaitSerializer])
    def retrieve(self, request: Request, pk: str) -> Response:
        return self._answer(self.get_object(), **validated(WaitSerializer, request.query_params))

    @BY_SETUP
    @extend_schema(responses=PerceptSummarySerializer(many=True))
    def list(self, request: Request) -> Response:
        percepts = self.get_queryset()
        if "setup" in request.query_params:
            percepts = percepts.filter(pathway__setup__name=request.query_params["setup"])
        return self.get_paginated_response([*map(_summary, self.paginate_queryset(percepts) or ())])

    @sends_file()
    @action(detail=True)
    def arrays(self, request: Request, pk: str) -> responses.Download:
        """Its pictures, maps and pattern so far, as .npz."""
        percept = self.get_object()
        arrays = _arrays(chain(percept))
        arrays["convention"] = np.array(percept.pathway.setup.spec.convention)
        return responses.array_download(arrays, f"percept-{percept.pk}")

    def _controlled(self) -> Percept:
        require_control(self.request, (percept := self.get_object()).owner)
        return percept

    def destroy(self, request: Request, pk: str) -> Response:
        """Move it to the bin, as its experiment."""
        disposal.discard(self._controlled().experiment, member(request))
        return Response(status=204)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        resuming.cancel(self._controlled(), member(request))
        return self._answer(self.get_object())

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    @answers(202)
    def resume(self, request: Request, pk: str) -> Response:
        resuming.resume(self._controlled(), member(request))
        return self._answer(self.get_object(), 202)
