from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.vision.base import WORK_FIELDS, InSetupSerializer, WorkViewSet
from backend.jobs.serializers import ResumableSerializer
from backend.storage.keeping import KEPT
from backend.vision.models import PathwayRow
from backend.vision.pathways import STANDARD, create_pathway
from backend.web.requests import validated
from encoder.presets import SCENES


class PathwaySerializer(ResumableSerializer[PathwayRow]):
    class Meta:
        model = PathwayRow
        fields = (*WORK_FIELDS, "encoder", "decoder", "scenes", "scores")


class NewPathwaySerializer(InSetupSerializer):
    name = serializers.CharField(default=STANDARD)
    encoder = serializers.CharField(
        required=False, help_text="By default the standard one, which is made if need be."
    )
    scenes = serializers.IntegerField(default=SCENES, help_text="How many the cortex is shown.")


class PathwayViewSet(WorkViewSet[PathwayRow]):
    """Each predicts a setup's map from a picture, and reads a picture from a map."""

    queryset = PathwayRow.objects.filter(KEPT)
    serializer_class = PathwaySerializer

    @extend_schema(request=NewPathwaySerializer)
    def create(self, request: Request) -> Response:
        values = validated(NewPathwaySerializer, request.data)
        pathway = create_pathway(owner=member(request), **values)
        return Response(self.get_serializer(pathway).data, status=201)
