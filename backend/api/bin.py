from typing import Any

from django.contrib.auth.models import User
from django.db.models import Case, F, QuerySet, Value, When
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member, require_control
from backend.bin import disposal, purging
from backend.experiments import privacy
from backend.storage.keeping import KEPT
from backend.web.requests import validated
from backend.web.schema import Shape

_ITEM = f"(?P<kind>{'|'.join(disposal.KINDS)})/(?P<pk>[0-9]+)"
_PATH = [
    OpenApiParameter("kind", location="path", enum=[*disposal.KINDS]),
    OpenApiParameter("id", int, location="path"),
]


class Binning(viewsets.GenericViewSet[Any]):
    def destroy(self, request: Request, **_: str) -> Response:
        """Move it to the bin. Experiments that depend on it stay whole."""
        require_control(request, (item := self.get_object()).owner)
        disposal.discard(item, member(request))
        return Response(status=204)


class BinnedSerializer(Shape):
    type = serializers.ChoiceField([*disposal.KINDS])
    id = serializers.IntegerField()
    name = serializers.CharField(source="called")
    setup = serializers.CharField(source="within")
    owner = serializers.CharField(source="owner__username", allow_null=True)
    private = serializers.BooleanField(source="is_private")
    deleted = serializers.DateTimeField()


class PurgeSerializer(Shape):
    with_experiments = serializers.BooleanField(
        default=False,
        help_text="For a private target: remove other members' experiments on it too.",
    )


def _binned(kind: str, user: User) -> QuerySet[Any]:
    rows: QuerySet[Any] = disposal.KINDS[kind].objects.exclude(KEPT)
    rows = rows.filter(lost=False) if kind == "decoder" else rows
    return rows if user.is_superuser else rows.filter(owner=user)


def _described(kind: str, user: User) -> QuerySet[Any]:
    title = When(privacy.may_see_experiment(user), "title") if kind == "experiment" else None
    described: QuerySet[Any] = _binned(kind, user).annotate(
        type=Value(kind),
        called=Case(title, default=Value("On a withdrawn target")) if title else F("name"),
        within=F("name" if kind == "setup" else "setup__name"),
        is_private=F("private") if kind in ("experiment", "target") else Value(False),
    )
    return described.values(
        "id", "type", "called", "within", "is_private", "owner__username", "deleted"
    )


class BinViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Any]):
    """What you have deleted. An administrator sees everyone's."""

    serializer_class = BinnedSerializer

    def get_queryset(self) -> QuerySet[Any]:
        first, *others = (_described(kind, member(self.request)) for kind in disposal.KINDS)
        binned: QuerySet[Any] = first.union(*others).order_by("-deleted")
        return binned

    def _item(self, kind: str, pk: str) -> Any:
        return get_object_or_404(_binned(kind, member(self.request)), pk=pk[:30])

    @extend_schema(request=None, responses={204: None}, parameters=_PATH)
    @action(detail=False, methods=["post"], url_path=f"{_ITEM}/restore")
    def restore(self, request: Request, kind: str, pk: str) -> Response:
        """Take it out of the bin."""
        disposal.restore(self._item(kind, pk))
        return Response(status=204)

    @extend_schema(request=None, responses={204: None}, parameters=[*_PATH, PurgeSerializer])
    @action(detail=False, methods=["delete"], url_path=_ITEM)
    def purge(self, request: Request, kind: str, pk: str) -> Response:
        """Remove it for good. That is refused while anything depends on it."""
        asked = validated(PurgeSerializer, request.query_params)
        purging.purge(self._item(kind, pk), member(request), **asked)
        return Response(status=204)
