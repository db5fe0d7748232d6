from typing import Any

from django.contrib.auth.models import User
from django.db.models import F, QuerySet, Value
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member, require_control
from backend.bin import disposal
from backend.keeping import KEPT
from backend.schema import Shape

_ITEM = f"(?P<kind>{'|'.join(disposal.KINDS)})/(?P<pk>[0-9]+)"
_OF_ITEM = extend_schema(
    request=None,
    responses={204: None},
    parameters=[
        OpenApiParameter("kind", location="path", enum=[*disposal.KINDS]),
        OpenApiParameter("id", int, location="path"),
    ],
)


class Binning(viewsets.GenericViewSet[Any]):
    def destroy(self, request: Request, pk: str) -> Response:
        """Move it to the bin. Experiments that depend on it stay whole."""
        require_control(request, (item := self.get_object()).owner)
        disposal.discard(item)
        return Response(status=204)


class BinnedSerializer(Shape):
    type = serializers.ChoiceField([*disposal.KINDS])
    id = serializers.IntegerField()
    name = serializers.CharField(source="called")
    setup = serializers.CharField(source="setup__name")
    owner = serializers.CharField(source="owner__username", allow_null=True)
    deleted = serializers.DateTimeField()


def _binned(kind: str, user: User) -> QuerySet[Any]:
    rows: QuerySet[Any] = disposal.KINDS[kind].objects.exclude(KEPT)
    return rows if user.is_superuser else rows.filter(owner=user)


class BinViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Any]):
    """What you have deleted. An administrator sees everyone's."""

    serializer_class = BinnedSerializer

    def get_queryset(self) -> QuerySet[Any]:
        first, *others = (
            _binned(kind, member(self.request))
            .annotate(type=Value(kind), called=F("title" if kind == "experiment" else "name"))
            .values("id", "type", "called", "setup__name", "owner__username", "deleted")
            for kind in disposal.KINDS
        )
        binned: QuerySet[Any] = first.union(*others).order_by("-deleted")
        return binned

    def _item(self, kind: str, pk: str) -> Any:
        return get_object_or_404(_binned(kind, member(self.request)), pk=pk[:30])

    @_OF_ITEM
    @action(detail=False, methods=["post"], url_path=f"{_ITEM}/restore")
    def restore(self, request: Request, kind: str, pk: str) -> Response:
        """Take it out of the bin."""
        disposal.restore(self._item(kind, pk))
        return Response(status=204)

    @_OF_ITEM
    @action(detail=False, methods=["delete"], url_path=_ITEM)
    def purge(self, request: Request, kind: str, pk: str) -> Response:
        """Remove it for good. That is refused while anything depends on it."""
        disposal.purge(self._item(kind, pk))
        return Response(status=204)
