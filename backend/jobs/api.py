from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import require_control
from backend.jobs import resuming
from backend.jobs.models import Job, Row, Status
from backend.requests import of_setup


class JobSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = ("status", "stage", "progress", "remaining_s", "error")


class ResumableSerializer(serializers.ModelSerializer[Row]):
    setup = serializers.CharField(source="setup.name")
    owner = serializers.CharField(source="owner.username", allow_null=True)

    def to_representation(self, instance: Row) -> dict[str, Any]:
        job = instance.job or Job(status=Status.DONE, progress=1)
        return {**super().to_representation(instance), **JobSerializer(job).data}


class ResumableViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Row]
):
    def get_queryset(self) -> QuerySet[Row]:
        rows = super().get_queryset().select_related("setup", "owner", "job").order_by("-pk")
        return of_setup(rows, self.request)

    def _controlled(self, request: Request) -> Row:
        row = self.get_object()
        require_control(request, row.owner)
        return row

    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        if (row := self._controlled(request)).job:
            row.job.cancel()
        return Response(self.get_serializer(row).data)

    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: str) -> Response:
        resuming.resume(row := self._controlled(request))
        return Response(self.get_serializer(row).data, status=202)
