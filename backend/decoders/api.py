from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend import responses
from backend.accounts.authentication import member
from backend.decoders import leaderboard
from backend.decoders.models import Training
from backend.decoders.submission import DEVICES, submit_training
from backend.decoders.uploads import store_decoder
from backend.jobs.api import ResumableSerializer, ResumableViewSet
from backend.requests import of_setup, uploaded_path, validated
from backend.setups.api import DecoderSerializer, setup_or_404
from backend.setups.models import DEFAULT_SETUP, Decoder, Setup
from decoder.presets import PRESETS


class TrainingSerializer(ResumableSerializer[Training]):
    decoder = DecoderSerializer(allow_null=True)

    class Meta:
        model = Training
        fields = (
            *("id", "name", "setup", "owner", "kind", "datasets", "settings", "device"),
            *("curve", "decoder", "created"),
        )


class NewTrainingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    setup = serializers.CharField(default=DEFAULT_SETUP)
    kind = serializers.ChoiceField(list(PRESETS))
    datasets = serializers.ListField(child=serializers.CharField(), allow_empty=False)
    settings = serializers.DictField(default=dict)
    device = serializers.ChoiceField(DEVICES, default=DEVICES[0])


class TrainingViewSet(ResumableViewSet[Training]):
    queryset = Training.objects.all()
    serializer_class = TrainingSerializer

    def create(self, request: Request) -> Response:
        values = validated(NewTrainingSerializer, request.data)
        training = submit_training(
            Setup.named(values.pop("setup")), owner=member(request), **values
        )
        return Response(TrainingSerializer(training).data, status=201)


class DecoderUploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    setup = serializers.CharField(default=DEFAULT_SETUP)
    name = serializers.CharField(required=False, allow_blank=True)


class DecoderViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Decoder]
):
    serializer_class = DecoderSerializer

    def get_queryset(self) -> QuerySet[Decoder]:
        decoders = Decoder.objects.select_related("setup").prefetch_related("datasets")
        return of_setup(decoders.order_by("-pk"), self.request)

    def create(self, request: Request) -> Response:
        values = validated(DecoderUploadSerializer, request.data)
        file = values["file"]
        name = values.get("name") or Path(file.name).stem
        stored = store_decoder(Setup.named(values["setup"]), name, uploaded_path(file))
        return Response(DecoderSerializer(stored).data, status=201)

    @action(detail=True)
    def file(self, request: Request, pk: str) -> StreamingHttpResponse:
        return responses.file_download(self.get_object().path)


class LeaderboardViewSet(viewsets.ViewSet):
    lookup_field = "name"

    def retrieve(self, request: Request, name: str) -> Response:
        return Response(leaderboard.standings(setup_or_404(name)))

    @action(detail=True, methods=["post"], url_path="update")
    def score(self, request: Request, name: str) -> Response:
        leaderboard.update(setup := setup_or_404(name), member(request))
        return Response(leaderboard.standings(setup), status=202)
