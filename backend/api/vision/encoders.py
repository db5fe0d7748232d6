from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.vision.base import WORK_FIELDS, NamedSerializer, WorkViewSet
from backend.decoders.submission import DEVICES
from backend.jobs.resuming import require_done
from backend.jobs.serializers import ResumableSerializer
from backend.storage.keeping import KEPT
from backend.vision.encoders import create_encoder
from backend.vision.models import EncoderRow
from backend.web import places, responses
from backend.web.requests import validated
from backend.web.schema import RowsField, Shape, sends_file
from encoder.presets import PARTS, PRESETS
from learning import files

if TYPE_CHECKING:
    from backend.vision.exploring import Explorer


class EncoderSerializer(ResumableSerializer[EncoderRow]):
    class Meta:
        model = EncoderRow
        fields = (
            *(*WORK_FIELDS, "recordings", "preset", "architecture", "settings"),
            *("eye_rounds", "baselines", "device", "curve", "gains"),
        )


class NewEncoderSerializer(NamedSerializer):
    recordings = serializers.ListField(child=serializers.CharField(), allow_empty=False)
    preset = serializers.ChoiceField(list(PRESETS), default="laptop")
    settings = serializers.DictField(default=dict, help_text="Changes to the preset's.")
    rectify_oriented = serializers.BooleanField(default=True)
    eye_rounds = serializers.IntegerField(default=0, help_text="Of tracking the eye.")
    baselines = serializers.BooleanField(default=True, help_text="Whether to fit LN and GQM too.")
    device = serializers.ChoiceField(DEVICES, default=DEVICES[0])


class PartSerializer(Shape):
    part = serializers.ChoiceField(PARTS, default=PARTS[0], help_text="Of the barcodes to compare.")


class CellSerializer(Shape):
    cell = serializers.IntegerField()
    recording = serializers.CharField()
    electrode = serializers.IntegerField(allow_null=True)
    population = serializers.CharField(help_text="Of a virtual cell.")
    orientation_deg = serializers.FloatField(allow_null=True, help_text="By its barcode.")
    true_orientation_deg = serializers.FloatField(allow_null=True)
    gains = serializers.DictField(child=serializers.FloatField(allow_null=True))


class AnatomySerializer(Shape):
    frame_ms = serializers.FloatField()
    lgn = serializers.ListField(child=serializers.DictField())
    oriented = serializers.ListField(child=serializers.DictField())
    signs = serializers.ListField(child=serializers.IntegerField(), help_text="Of each feature.")
    layers = serializers.ListField(child=serializers.IntegerField(), help_text="Of each feature.")
    cells = CellSerializer(many=True)


class SimilaritySerializer(Shape):
    cells = serializers.ListField(child=serializers.IntegerField(), help_text="Like beside like.")
    cosine = RowsField()


class NeighbourSerializer(CellSerializer):
    barcode = RowsField()
    cosine = serializers.FloatField()
    turn_deg = serializers.FloatField()


class PortraitSerializer(CellSerializer):
    barcode = RowsField(help_text="A row for each orientation, and a column for each feature.")
    field = serializers.ListField(child=RowsField(), help_text="What drives it most, by lag.")
    neighbours = NeighbourSerializer(many=True)


class EncoderViewSet(WorkViewSet[EncoderRow]):
    """The constrained network, fitted to recordings."""

    queryset = EncoderRow.objects.filter(KEPT).prefetch_related("recordings")
    serializer_class = EncoderSerializer

    @contextmanager
    def _explorer(self) -> Iterator[Explorer]:
        from backend.vision.exploring import Explorer

        encoder = self.get_object()
        with places.computing():
            explorer = Explorer(encoder)
            places.release_connection()
            yield explorer

    def _part(self) -> str:
        return str(validated(PartSerializer, self.request.query_params)["part"])

    @extend_schema(request=NewEncoderSerializer)
    def create(self, request: Request) -> Response:
        """Queue its training. Its recordings share one core."""
        values = validated(NewEncoderSerializer, request.data)
        encoder = create_encoder(owner=member(request), **values)
        return Response(self.get_serializer(encoder).data, status=201)

    @extend_schema(responses=AnatomySerializer)
    @action(detail=True)
    def anatomy(self, request: Request, pk: str) -> Response:
        """Its first two layers, and its cells."""
        with self._explorer() as explorer:
            return Response(explorer.anatomy())

    @extend_schema(parameters=[PartSerializer], responses=SimilaritySerializer)
    @action(detail=True)
    def similarity(self, request: Request, pk: str) -> Response:
        """Between barcodes, at their best turn, for up to 400 evenly spaced cells."""
        with self._explorer() as explorer:
            return Response(explorer.similarity(self._part()))

    @extend_schema(
        parameters=[PartSerializer, OpenApiParameter("number", int, location="path")],
        responses=PortraitSerializer,
    )
    @action(detail=True, url_path=r"cells/(?P<number>[0-9]{1,9})")
    def cell(self, request: Request, pk: str, number: str) -> Response:
        """One cell's barcode, receptive field and nearest neighbours."""
        with self._explorer() as explorer:
            return Response(explorer.cell(int(number), self._part()))

    @sends_file()
    @action(detail=True)
    def arrays(self, request: Request, pk: str) -> responses.Download:
        """Every cell's barcode, place and gains, and any tracked gaze, as .npz."""
        with self._explorer() as explorer:
            return responses.array_download(explorer.arrays(), f"encoder-{int(pk)}")

    @sends_file()
    @action(detail=True)
    def file(self, request: Request, pk: str) -> StreamingHttpResponse:
        require_done(encoder := self.get_object())
        with places.reading():
            files.read(encoder.path)  # which notices damage
        return responses.file_download(encoder.path.open("rb"), f"{encoder.name}.safetensors")
