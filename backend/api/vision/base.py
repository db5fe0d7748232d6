from typing import Any

from drf_spectacular.utils import extend_schema_view
from rest_framework import serializers

from backend.api.bin import Binning
from backend.api.resumable import ResumableViewSet
from backend.jobs.models import Resumable
from backend.jobs.serializers import JOB_FIELDS
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.web.schema import BY_SETUP, Shape

WORK_FIELDS = ("id", "name", "setup", "owner", "created", *JOB_FIELDS)


class InSetupSerializer(Shape):
    setup = serializers.CharField(default=DEFAULT_SETUP)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {**attrs, "setup": SetupRow.named(attrs["setup"])}


class NamedSerializer(InSetupSerializer):
    name = serializers.CharField()


@extend_schema_view(list=BY_SETUP)
class WorkViewSet[Row: Resumable](Binning, ResumableViewSet[Row]):
    pass
