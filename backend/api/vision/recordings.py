import numpy as np
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.vision.base import WORK_FIELDS, NamedSerializer, WorkViewSet
from backend.jobs.resuming import require_done
from backend.jobs.serializers import ResumableSerializer
from backend.storage.keeping import KEPT
from backend.vision.models import RecordingRow
from backend.vision.recordings import create_recording, import_recording
from backend.web import responses
from backend.web.requests import MAX_SEED, named_file, validated
from backend.web.schema import answers, sends_file
from encoder import recordings
from encoder.imports import Description
from encoder.sessions import Session

_FRAMES_SHOWN = 6


class CellRecordingSerializer(ResumableSerializer[RecordingRow]):
    class Meta:
        model = RecordingRow
        fields = (*WORK_FIELDS, "session", "layout", "notes")


class SessionSerializer(NamedSerializer):
    minutes = serializers.FloatField(default=Session.minutes, help_text="Simulated.")
    electrodes = serializers.IntegerField(default=Session.electrodes, help_text="Per side.")
    jitter_px = serializers.FloatField(default=Session.jitter_px, help_text="Of the eye, as RMS.")
    seed = serializers.IntegerField(default=Session.seed, min_value=0, max_value=MAX_SEED)


class RecordingImportSerializer(NamedSerializer):
    frames = serializers.FileField(help_text="(frame, row, column), or (frame, bar).")
    counts = serializers.FileField(
        help_text="(frame, cell) with NaN or -1 in gaps, or spike times."
    )
    electrodes = serializers.FileField(required=False, help_text="A number for each cell.")
    frames_variable = serializers.CharField(required=False, help_text="If the file has several.")
    counts_variable = serializers.CharField(required=False)
    electrodes_variable = serializers.CharField(required=False)
    frame_ms = serializers.FloatField(default=Description.frame_ms)
    trial_frames = serializers.IntegerField(default=Description.trial_frames)
    pixel_deg = serializers.FloatField(default=Description.pixel_deg, help_text="0, if unknown.")
    primate = serializers.BooleanField(default=Description.primate)


class RecordingViewSet(WorkViewSet[RecordingRow]):
    """Stimulus frames with spike counts, to train encoders on."""

    queryset = RecordingRow.objects.filter(KEPT)
    serializer_class = CellRecordingSerializer

    @extend_schema(request=SessionSerializer)
    def create(self, request: Request) -> Response:
        """Queue a session of clouds, with an electrode array in the setup's cortex."""
        values = validated(SessionSerializer, request.data)
        recording = create_recording(owner=member(request), **values)
        return Response(self.get_serializer(recording).data, status=201)

    @extend_schema(request={"multipart/form-data": RecordingImportSerializer})
    @action(detail=False, methods=["post"], url_path="import")
    @answers(201)
    def import_arrays(self, request: Request) -> Response:
        """Store a lab's own."""
        values = validated(RecordingImportSerializer, request.data)
        for name in {"frames", "counts", "electrodes"} & set(values):
            values[name] = named_file(values[name])
        recording = import_recording(owner=member(request), **values)
        return Response(self.get_serializer(recording).data, status=201)

    @sends_file("image/png")
    @action(detail=True)
    def thumbnail(self, request: Request, pk: str) -> HttpResponse:
        """Its first frames."""
        require_done(recording := self.get_object())
        contrast = recordings.Recording(recording.folder).trial(0).contrast[:_FRAMES_SHOWN]
        side = max(contrast.shape[1:])
        squares = contrast[:, np.arange(side) * contrast.shape[1] // side]
        return responses.thumbnail(list((128 + 50 * squares).clip(0, 255).astype(np.uint8)))
