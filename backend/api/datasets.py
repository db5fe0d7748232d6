from typing import Any

import numpy as np
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.bin import Binning
from backend.api.resumable import ResumableViewSet
from backend.datasets import making
from backend.datasets.models import Dataset
from backend.jobs.models import Status
from backend.jobs.serializers import JOB_FIELDS, ResumableSerializer
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.storage.keeping import KEPT
from backend.web import responses
from backend.web.requests import MAX_SEED, named_file, validated
from backend.web.schema import BY_SETUP, Shape, answers, sends_file
from decoder.imports import AXES
from learning import datasets
from simulation.maps import MAX_RATE_HZ
from simulation.pictures import GENERATORS


class DatasetSerializer(ResumableSerializer[Dataset]):
    class Meta:
        model = Dataset
        fields = (
            "id",
            "name",
            "setup",
            "owner",
            "origin",
            "pairs",
            "recipe",
            "notes",
            "created",
            *JOB_FIELDS,
        )


class _NamedSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    setup = serializers.CharField(default=DEFAULT_SETUP)


class NewDatasetSerializer(_NamedSerializer):
    pictures = serializers.ListField(child=serializers.FileField(), default=list)
    generators = serializers.ListField(
        child=serializers.ChoiceField(list(GENERATORS)), default=list
    )
    patterns = serializers.IntegerField(default=None, allow_null=True)
    trials = serializers.IntegerField(default=1)
    seed = serializers.IntegerField(default=0, max_value=MAX_SEED)


class ImportSerializer(_NamedSerializer):
    stimuli = serializers.FileField()
    activity = serializers.FileField()
    axes = serializers.ChoiceField(AXES, default=AXES[0])
    stimuli_variable = serializers.CharField(required=False, help_text="If the file has several.")
    activity_variable = serializers.CharField(required=False)
    units = serializers.ChoiceField(("hz", "arbitrary"), required=False)
    peak_rate_hz = serializers.FloatField(required=False, min_value=1e-6, max_value=MAX_RATE_HZ)


class StatisticsSerializer(Shape):
    picture_side = serializers.IntegerField()
    map_side = serializers.IntegerField()
    splits = serializers.DictField(child=serializers.DictField())
    histograms = serializers.DictField(child=serializers.DictField())


_NUMBER = [OpenApiParameter("number", int, location="path")]


@extend_schema_view(list=BY_SETUP)
class DatasetViewSet(Binning, ResumableViewSet[Dataset]):
    """Pairs of a pattern and the map that it evoked."""

    queryset = Dataset.objects.filter(KEPT)
    serializer_class = DatasetSerializer

    @extend_schema(request=NewDatasetSerializer)
    def create(self, request: Request) -> Response:
        """Queue its simulation, from generators or from pictures."""
        values = validated(NewDatasetSerializer, request.data)
        values["pictures"] = [named_file(file) for file in values["pictures"]]
        setup = SetupRow.named(values.pop("setup"))
        dataset = making.create_dataset(setup, owner=member(request), **values)
        return Response(DatasetSerializer(dataset).data, status=201)

    @extend_schema(request={"multipart/form-data": ImportSerializer})
    @action(detail=False, methods=["post"], url_path="import")
    @answers(201)
    def import_arrays(self, request: Request) -> Response:
        """Store the thesis's two arrays."""
        values = validated(ImportSerializer, request.data)
        values |= {part: named_file(values[part]) for part in ("stimuli", "activity")}
        setup = SetupRow.named(values["setup"])
        dataset = making.import_files(setup, values["name"], member(request), values)
        return Response(DatasetSerializer(dataset).data, status=201)

    @extend_schema(responses=StatisticsSerializer)
    @action(detail=True)
    def statistics(self, request: Request, pk: str) -> Response:
        return Response(making.statistics_of(self.get_object()))

    def _pair(self, number: str) -> datasets.Pairs:
        dataset, (chunk, place) = self.get_object(), divmod(int(number), datasets.CHUNK)
        path = datasets.chunk_path(dataset.folder, chunk)
        if int(number) >= dataset.pairs or not (path.exists() or dataset.status == Status.DONE):
            raise NotFound(f"Dataset {dataset.name} has no pair {number} so far.")
        return datasets.read_chunk(path).take(slice(place, place + 1))

    @sends_file(parameters=_NUMBER)
    @action(detail=True, url_path=r"pairs/(?P<number>[0-9]{1,9})")
    def pair(self, request: Request, pk: str, number: str) -> responses.Download:
        arrays = {name: array[0] for name, array in self._pair(number)._asdict().items()}
        arrays["pattern"] = arrays.pop("patterns")
        return responses.array_download(arrays, f"dataset-{int(pk)}-pair-{number}")

    @sends_file("image/png", parameters=_NUMBER)
    @action(detail=True, url_path=r"pairs/(?P<number>[0-9]{1,9})/thumbnail")
    def thumbnail(self, request: Request, pk: str, number: str) -> HttpResponse:
        pair = self._pair(number)
        light = (255 * pair.patterns[0].astype(float)).astype(np.uint8)
        return responses.thumbnail([light, *responses.paint_rates([pair.rates_hz[0]])])
