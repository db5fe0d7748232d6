import time
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend import responses
from backend.accounts.authentication import member, require_control
from backend.experiments.models import Experiment
from backend.jobs import resuming
from backend.jobs.serializers import JobSerializer
from backend.requests import MAX_SEED, named_file, validated
from backend.schema import RowsField, Shape, answers
from backend.targets.serializers import MAX_SEEN_TRIALS
from backend.vision.api.base import InSetupSerializer
from backend.vision.models import Percept
from backend.vision.pathways import find_pathway
from backend.vision.percepts import chain, create_percept, state_of

DEFAULT_TRIALS = 8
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


class PerceptSerializer(JobSerializer):
    """What is not ready yet is null."""

    title = serializers.CharField()
    experiment = serializers.IntegerField()
    pathway = serializers.CharField()
    trials = serializers.IntegerField()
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
            *("id", "title", "experiment", "pathway", "trials", *JobSerializer.Meta.fields),
            *("picture", "predicted_hz", "pattern", "evoked_hz", "percept", "percept_likeness"),
            *("seen_hz", "natural_percept", "natural_percept_likeness", "blurred_hz"),
        )


class PerceptViewSet(viewsets.GenericViewSet[Percept]):
    """A picture's way through the prosthesis. It lives and is shared as its experiment is."""

    queryset = Percept.objects.none()
    serializer_class: Any = PerceptSerializer

    def get_queryset(self) -> QuerySet[Percept]:
        percepts = Percept.seen_by(member(self.request))
        return percepts.select_related("job", "experiment__job", "pathway__setup")

    def _answer(self, percept: Percept, status: int = 200, *, wait: bool = False) -> Response:
        deadline = time.monotonic() + _WAIT_S
        while wait and not state_of(percept).finished and time.monotonic() < deadline:
            connection.close()  # a pool has few
            time.sleep(_POLL_S)
            for job in (percept.state, percept.experiment.job):
                job.refresh_from_db()
        experiment, links = percept.experiment, chain(percept)
        arrays = {name: link for name, link in links.items() if isinstance(link, np.ndarray)}
        blurred = {
            name.removesuffix("_hz"): responses.as_rows(
                percept.pathway.setup.spec.grid.blur(own), 2
            )
            for name, own in arrays.items()
            if name.endswith("_hz")
        }
        fields = {
            **{"id": percept.pk, "title": experiment.title, "experiment": experiment.pk},
            **{"pathway": percept.pathway.name, "trials": experiment.trials},
            **JobSerializer(state_of(percept)).data,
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

    def _controlled(self) -> tuple[Experiment, Percept]:
        require_control(self.request, (percept := self.get_object()).owner)
        return percept.experiment, percept

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        for row in self._controlled():
            row.state.cancel()
        return self._answer(self.get_object())

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    @answers(202)
    def resume(self, request: Request, pk: str) -> Response:
        for row in self._controlled():
            resuming.resume(row)
        return self._answer(self.get_object(), 202)
