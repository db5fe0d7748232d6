from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.bin import Binning
from backend.api.resumable import ResumableViewSet
from backend.api.setups import DecoderSerializer, setup_or_404
from backend.decoders.models import DecoderRow, Training
from backend.decoders.names import free_name
from backend.decoders.submission import DEVICES, submit_training
from backend.decoders.uploads import store_decoder
from backend.experiments import leaderboard
from backend.experiments.score_shapes import SetScoresSerializer
from backend.jobs.serializers import JOB_FIELDS, JobSerializer, ResumableSerializer
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.storage.keeping import KEPT
from backend.web import places, responses
from backend.web.requests import of_setup, uploaded_path, validated
from backend.web.schema import BY_SETUP, Shape, answers, sends_file
from decoder.kinds import TRAINABLE
from learning import files


class TrainingSerializer(ResumableSerializer[Training]):
    decoder = DecoderSerializer(allow_null=True)

    class Meta:
        model = Training
        fields = (
            *("id", "name", "setup", "owner", "kind", "datasets", "settings", "device"),
            *("curve", "decoder", "created", *JOB_FIELDS),
        )


class NewTrainingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    setup = serializers.CharField(default=DEFAULT_SETUP)
    kind = serializers.ChoiceField(list(TRAINABLE))
    datasets = serializers.ListField(child=serializers.CharField(), allow_empty=False)
    settings = serializers.DictField(default=dict)
    device = serializers.ChoiceField(DEVICES, default=DEVICES[0])


@extend_schema_view(list=BY_SETUP)
class TrainingViewSet(Binning, ResumableViewSet[Training]):
    """Each ends in a decoder of the same name."""

    queryset = Training.objects.filter(KEPT)
    serializer_class = TrainingSerializer

    @extend_schema(request=NewTrainingSerializer)
    def create(self, request: Request) -> Response:
        values = validated(NewTrainingSerializer, request.data)
        training = submit_training(
            SetupRow.named(values.pop("setup")), owner=member(request), **values
        )
        return Response(TrainingSerializer(training).data, status=201)


class DecoderUploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    setup = serializers.CharField(default=DEFAULT_SETUP)
    name = serializers.CharField(required=False, allow_blank=True)


@extend_schema_view(list=BY_SETUP)
class DecoderViewSet(
    Binning, mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[DecoderRow]
):
    """Stored decoders, and their files."""

    serializer_class = DecoderSerializer

    def get_queryset(self) -> QuerySet[DecoderRow]:
        decoders = DecoderRow.objects.filter(KEPT).select_related("setup", "owner")
        return of_setup(decoders.prefetch_related("datasets").order_by("-pk"), self.request)

    @extend_schema(request={"multipart/form-data": DecoderUploadSerializer})
    def create(self, request: Request) -> Response:
        values = validated(DecoderUploadSerializer, request.data)
        file, setup = values["file"], SetupRow.named(values["setup"])
        name = values.get("name") or free_name(setup, Path(file.name).stem)
        stored = store_decoder(setup, name, uploaded_path(file), member(request))
        return Response(DecoderSerializer(stored).data, status=201)

    @sends_file()
    @action(detail=True)
    def file(self, request: Request, pk: str) -> StreamingHttpResponse:
        path = self.get_object().path
        with places.reading():
            files.read(path)  # which notices damage
        return responses.file_download(path.open("rb"), path.name)


class StandingSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.CharField()
    owner = serializers.CharField(allow_null=True)
    built_in = serializers.BooleanField()
    transfer = serializers.BooleanField()
    experiment = serializers.IntegerField(allow_null=True)
    job = JobSerializer(allow_null=True)
    scores = SetScoresSerializer(allow_null=True)


class LeaderboardSerializer(Shape):
    setup = serializers.CharField()
    targets = serializers.IntegerField()
    trials = serializers.IntegerField()
    decoders = StandingSerializer(many=True)
    controls = serializers.DictField(child=SetScoresSerializer())


@extend_schema(request=None, parameters=[OpenApiParameter("name", location="path")])
class LeaderboardViewSet(viewsets.ViewSet):
    """Every decoder of a setup on the same targets, best first."""

    lookup_field = "name"
    serializer_class = LeaderboardSerializer

    def retrieve(self, request: Request, name: str) -> Response:
        return Response(leaderboard.standings(setup_or_404(name)))

    @action(detail=True, methods=["post"], url_path="update")
    @answers(202)
    def score(self, request: Request, name: str) -> Response:
        """Queue the decoders that have no scores."""
        leaderboard.update(setup := setup_or_404(name), member(request))
        return Response(leaderboard.standings(setup), status=202)
