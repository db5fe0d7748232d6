from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.experiments.base import ExperimentRoutes
from backend.experiments import confirmation
from backend.experiments.forms import AgainSerializer, ConfirmationSerializer, WhichTargetSerializer
from backend.experiments.score_shapes import ScoresSerializer
from backend.jobs.serializers import JOB_FIELDS, JobSerializer
from backend.web.requests import validated
from backend.web.schema import MapSerializer, Shape, answers

_LOG_BYTES = 30_000


class CostSerializer(Shape):
    trials = serializers.IntegerField()
    seconds = serializers.FloatField()
    memory_bytes = serializers.FloatField()
    free_memory_bytes = serializers.FloatField()


class MeanMapSerializer(MapSerializer):
    trials = serializers.IntegerField()


class EngineResultSerializer(JobSerializer):
    engine = serializers.CharField()
    scores = ScoresSerializer(allow_null=True)
    mean = MeanMapSerializer(allow_null=True)

    class Meta(JobSerializer.Meta):
        fields: Any = ("id", "engine", "scores", "mean", *JOB_FIELDS)


class LogSerializer(Shape):
    text = serializers.CharField()


class Confirming(ExperimentRoutes):
    @extend_schema(parameters=[AgainSerializer], responses=CostSerializer)
    @action(detail=True)
    def estimate(self, request: Request, pk: str) -> Response:
        """The time and memory that Mozaik would take."""
        experiment, asked = self.get_object(), validated(AgainSerializer, request.query_params)
        return Response(confirmation.estimate(experiment, asked.get("trials", experiment.trials)))

    @extend_schema(request=ConfirmationSerializer)
    @action(detail=True, methods=["post"])
    @answers(201)
    def confirm(self, request: Request, pk: str) -> Response:
        """Queue its patterns in Mozaik or NEST, as a new experiment."""
        experiment, asked = self.get_object(), validated(ConfirmationSerializer, request.data)
        asked.setdefault("trials", experiment.trials)
        return self.answer(confirmation.confirm(experiment, member(request), **asked), 201)

    @extend_schema(parameters=[WhichTargetSerializer], responses=EngineResultSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def comparison(self, request: Request, pk: str) -> Response:
        """The original and its confirmations, each with one target's mean map."""
        return Response(
            confirmation.comparison(self.get_object(), member(request), self.target_index())
        )

    @extend_schema(responses=LogSerializer)
    @action(detail=True)
    def log(self, request: Request, pk: str) -> Response:
        """The end of Mozaik's log."""
        if not (path := self.get_object().log_path).exists():
            return Response({"text": ""})
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _LOG_BYTES, 0))
            return Response({"text": file.read().decode(errors="replace")})
