from functools import partial
from typing import Any

import numpy as np
from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from backend import responses
from backend.accounts.authentication import member
from backend.datasets import making
from backend.jobs.api import ResumableSerializer, ResumableViewSet
from backend.requests import MAX_SEED, uploaded_path, validated
from backend.setups.models import DEFAULT_SETUP, Dataset, Setup
from backend.targets.readers import read_numbers
from decoder import datasets
from decoder.imports import AXES
from simulation.pictures import GENERATORS


class DatasetSerializer(ResumableSerializer[Dataset]):
    class Meta:
        model = Dataset
        fields = ("id", "name", "setup", "owner", "origin", "pairs", "recipe", "notes", "created")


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


class DatasetViewSet(ResumableViewSet[Dataset]):
    queryset = Dataset.objects.all()
    serializer_class = DatasetSerializer

    def create(self, request: Request) -> Response:
        values = validated(NewDatasetSerializer, request.data)
        values["pictures"] = [(uploaded_path(file), file.name) for file in values["pictures"]]
        setup = Setup.named(values.pop("setup"))
        dataset = making.create_dataset(setup, owner=member(request), **values)
        return Response(DatasetSerializer(dataset).data, status=201)

    @action(detail=False, methods=["post"], url_path="import")
    def import_arrays(self, request: Request) -> Response:
        values = validated(ImportSerializer, request.data)
        arrays = [
            partial(read_numbers, uploaded_path(values[name])) for name in ("stimuli", "activity")
        ]
        dataset = making.import_dataset(
            Setup.named(values["setup"]), values["name"], member(request), arrays, values["axes"]
        )
        return Response(DatasetSerializer(dataset).data, status=201)

    @action(detail=True)
    def statistics(self, request: Request, pk: str) -> Response:
        return Response(making.statistics_of(self.get_object()))

    def _pair(self, number: str) -> datasets.Pairs:
        dataset, (chunk, place) = self.get_object(), divmod(int(number), datasets.CHUNK)
        path = datasets.chunk_path(dataset.folder, chunk)
        if int(number) >= dataset.pairs or not path.exists():
            raise NotFound(f"Dataset {dataset.name} has no pair {number} so far.")
        return datasets.read_chunk(path).take(slice(place, place + 1))

    @action(detail=True, url_path=r"pairs/(?P<number>[0-9]{1,9})")
    def pair(self, request: Request, pk: str, number: str) -> HttpResponse:
        arrays = {name: array[0] for name, array in self._pair(number)._asdict().items()}
        arrays["pattern"] = arrays.pop("patterns")
        return responses.array_download(arrays, f"dataset-{int(pk)}-pair-{number}")

    @action(detail=True, url_path=r"pairs/(?P<number>[0-9]{1,9})/thumbnail")
    def thumbnail(self, request: Request, pk: str, number: str) -> HttpResponse:
        pair = self._pair(number)
        light = (255 * pair.patterns[0].astype(float)).astype(np.uint8)
        return responses.thumbnail([light, *responses.paint_rates([pair.rates_hz[0]])])
