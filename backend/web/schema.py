"""What the OpenAPI description needs beyond what it can read off the views."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers

from backend.web.responses import BINARY

_PROBLEMS = {
    "400": "Bad input: a `detail`, or messages by field. An ambiguous file also gets `options`.",
    "401": "No valid token or session.",
    "403": "Only its owner or an administrator may.",
    "404": "It does not exist, is in the bin, or is someone else's and private.",
    "409": "What it needs is still being prepared, or something depends on it.",
    "429": "Too many requests. `Retry-After` says for how many seconds.",
}
_PROBLEM = {"type": "object", "properties": {"detail": {}}, "additionalProperties": True}
ROWS = {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}
BY_SETUP = extend_schema(parameters=[OpenApiParameter("setup", description="Only this setup's.")])


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            if status := getattr(getattr(self.view, vars(self.view)["action"]), "status", None):
                operation["responses"] = {str(status): operation["responses"].popitem()[1]}
            content = {"application/json": {"schema": _PROBLEM}}
            for status, description in _PROBLEMS.items():
                operation["responses"][status] = {"description": description, "content": content}
        return operation


class Shape(serializers.Serializer[Any]):
    """Describes a request or an answer that is not a row."""


@extend_schema_field(ROWS)
class RowsField(serializers.JSONField):
    """A map or a pattern, as a list of rows."""


class MapSerializer(Shape):
    rates_hz = RowsField()
    blurred_hz = RowsField(help_text="At column scale.")


class TargetMapSerializer(MapSerializer):
    region = RowsField(allow_null=True, help_text="1 for each bin that it covers, if not for all.")


def answers[View: Callable[..., Any]](status: int) -> Callable[[View], View]:
    """For a route that answers with its view's usual body, under another status than 200."""

    def mark(view: View) -> View:
        vars(view)["status"] = status
        return view

    return mark


def sends_file[View: Callable[..., Any]](
    *content_types: str, **more: Any
) -> Callable[[View], View]:
    return extend_schema(
        responses={(200, kind): bytes for kind in content_types or [BINARY]}, **more
    )


def floats(about: str | None = None) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), help_text=about)


class WithNumbers(Shape):
    """A form that refuses NaN, which passes any field's bounds."""

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if unsound := [name for name, value in attrs.items() if value != value]:
            raise serializers.ValidationError({unsound[0]: ["A valid number is required."]})
        return attrs
