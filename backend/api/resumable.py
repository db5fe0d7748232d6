from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member, require_control
from backend.jobs import resuming
from backend.jobs.models import Resumable
from backend.web.requests import of_setup
from backend.web.schema import answers


class ResumableViewSet[Row: Resumable](
    mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Row]
):
    def get_queryset(self) -> QuerySet[Row]:
        rows = super().get_queryset().select_related("setup", "owner", "job").order_by("-pk")
        return of_setup(rows, self.request)

    def controlled(self) -> Row:
        row = self.get_object()
        require_control(self.request, row.owner)
        return row

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop it. What is finished stays."""
        resuming.cancel(row := self.controlled(), member(request))
        return Response(self.get_serializer(row).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    @answers(202)
    def resume(self, request: Request, pk: str) -> Response:
        """Go on after a cancel or a failure, from what was stored."""
        resuming.resume(row := self.controlled(), member(request))
        return Response(self.get_serializer(row).data, status=202)
