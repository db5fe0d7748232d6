from typing import Any

from drf_spectacular.utils import extend_schema_view
from rest_framework import serializers

from backend.bin.api import Binning
from backend.jobs.api import ResumableViewSet
from backend.jobs.models import Resumable
from backend.jobs.serializers import JOB_FIELDS
from backend.schema import BY_SETUP, Shape
from backend.setups.models import DEFAULT_SETUP, Setup

WORK_FIELDS = ("id", "name", "setup", "owner", "created", *JOB_FIELDS)


class InSetupSerializer(Shape):
    setup = serializers.CharField(default=DEFAULT_SETUP)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {**attrs, "setup": Setup.named(attrs["setup"])}


class NamedSerializer(InSetupSerializer):
    name = serializers.CharField()


@extend_schema_view(list=BY_SETUP)
class WorkViewSet[Row: Resumable](Binning, ResumableViewSet[Row]):
    pass
