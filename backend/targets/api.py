from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend import responses
from backend.accounts.authentication import member
from backend.requests import MAX_SEED, of_setup, uploaded_path, validated
from backend.setups.models import DEFAULT_SETUP, Setup
from backend.targets.models import Target
from backend.targets.readers import read_maps
from backend.targets.uploads import target_from_map, target_from_picture
from simulation.maps import MAX_RATE_HZ


class TargetSerializer(serializers.ModelSerializer[Target]):
    setup = serializers.CharField(source="setup.name")
    owner = serializers.CharField(source="owner.username", allow_null=True)

    class Meta:
        model = Target
        fields = ("id", "name", "setup", "owner", "has_pattern", "notes", "created")


class UploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    setup = serializers.CharField(default=DEFAULT_SETUP)
    name = serializers.CharField(required=False, allow_blank=True, max_length=200)
    kind = serializers.ChoiceField(["map", "picture"], default="map")
    peak_rate_hz = serializers.FloatField(default=None, allow_null=True)
    index = serializers.IntegerField(default=None, allow_null=True, min_value=0)
    seed = serializers.IntegerField(default=None, allow_null=True, min_value=0, max_value=MAX_SEED)

    def validate_peak_rate_hz(self, value: float | None) -> float | None:
        if value is not None and not 0 < value <= MAX_RATE_HZ:
            raise serializers.ValidationError(
                f"The peak rate must be above 0 and at most {MAX_RATE_HZ:g} Hz."
            )
        return value


class TargetViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Target]):
    serializer_class = TargetSerializer

    def get_queryset(self) -> QuerySet[Target]:
        targets = Target.objects.select_related("setup", "owner").order_by("-pk")
        if self.action == "list":
            targets = targets.filter(on_leaderboard=False)
        query = self.request.query_params
        if "sample" in query:
            targets = targets.filter(owner__isnull=query["sample"] == "true")
        return of_setup(targets, self.request)

    def create(self, request: Request) -> Response:
        values = validated(UploadSerializer, request.data)
        file = values["file"]
        contents = read_maps(uploaded_path(file), file.name)
        given = (
            Setup.named(values["setup"]),
            contents,
            values.get("name") or Path(file.name).stem[:200],
            member(request),
        )
        if values["kind"] == "picture":
            target = target_from_picture(*given, index=values["index"], seed=values["seed"])
        else:
            target = target_from_map(
                *given, index=values["index"], peak_rate_hz=values["peak_rate_hz"]
            )
        return Response(TargetSerializer(target).data, status=201)

    def retrieve(self, request: Request, pk: str) -> Response:
        target = self.get_object()
        maps = responses.map_fields(target.array("rates_hz"), target.setup.spec.grid)
        return Response({**TargetSerializer(target).data, **maps})

    @action(detail=True)
    def array(self, request: Request, pk: str) -> HttpResponse:
        return responses.array_download(self.get_object().array("rates_hz"), f"target-{int(pk)}")

    @action(detail=True)
    def thumbnail(self, request: Request, pk: str) -> HttpResponse:
        return responses.thumbnail(responses.paint_rates([self.get_object().array("rates_hz")]))
