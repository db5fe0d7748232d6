"""Decoding arrays without storing anything."""

from contextlib import suppress
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.decoders import loaded
from backend.experiments.limits import LimitsField, LimitsSerializer, unpack
from backend.experiments.predictions import PredictionSerializer, predict
from backend.experiments.submission import MAX_TARGETS
from backend.fitting.preparation import ready_decoder
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.web import places, responses
from backend.web.parsers import LargeJson, Uploads, read_json
from backend.web.requests import uploaded_path, validated
from backend.web.schema import ROWS, Shape, sends_file
from decoder.kinds import DEFAULT_KIND
from decoder.limits import Limits
from decoder.target_kinds import TARGET_KINDS
from readers.formats.numpy_files import read_array
from simulation.errors import InputError


@extend_schema_field({"anyOf": [ROWS, {"type": "array", "items": ROWS}]})
class StackField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        """As objects first. One string among them would make every value as long as itself."""
        with suppress(ValueError, OverflowError):
            values = np.array(data, object)
            if values.ndim in (2, 3) and {*map(type, values.flat)} <= {int, float}:
                return values.astype(float)
        raise serializers.ValidationError("Give a map as rows of numbers, or a list of maps.")


class _DecodingSerializer(Shape):
    setup = serializers.CharField(default=DEFAULT_SETUP)
    decoder = serializers.CharField(default=DEFAULT_KIND)
    target_kind = serializers.ChoiceField(
        list(TARGET_KINDS), default=None, allow_null=True, help_text="By default, as each looks."
    )


class DecodeSerializer(_DecodingSerializer):
    targets_hz = StackField(help_text="One map on the setup's grid, or a list of them.")
    limits = LimitsSerializer(default=dict)
    predict = serializers.BooleanField(default=False, help_text="For one map: add a `prediction`.")


class DecodeFileSerializer(_DecodingSerializer):
    file = serializers.FileField(help_text="One map or a stack, as .npy.")
    limits = LimitsField(default=dict, help_text="As JSON.")

    def validate_limits(self, value: Any) -> Any:
        return validated(LimitsSerializer, value)


class DecodedSerializer(Shape):
    patterns = StackField(help_text="One, or a list, as the targets were.")
    prediction = PredictionSerializer(required=False)


def _decode(
    targets_hz: np.ndarray, values: dict[str, Any], by: User
) -> tuple[SetupRow, Limits, np.ndarray]:
    if targets_hz.ndim == 3 and len(targets_hz) > MAX_TARGETS:
        raise InputError(f"That is {len(targets_hz)} targets. Send {MAX_TARGETS} at most at once.")
    setup = SetupRow.named(values["setup"])
    limits, checked_hz = unpack(values["limits"], setup.spec), setup.spec.check_targets(targets_hz)
    stored = ready_decoder(setup, values["decoder"], by)
    with places.computing():
        patterns = loaded.decoder(stored).decode(checked_hz, limits, values["target_kind"])
    return setup, limits, patterns


class DecodingViewSet(viewsets.ViewSet):
    parser_classes = (LargeJson,)

    @extend_schema(
        request={"application/json": DecodeSerializer}, responses={200: DecodedSerializer}
    )
    def create(self, request: Request) -> Response:
        """Patterns for maps in Hz. Nothing is stored."""
        with places.computing():  # from the start, since the body itself may be large
            values = validated(DecodeSerializer, read_json(request.data))
            if values["predict"] and values["targets_hz"].ndim > 2:
                raise InputError("A prediction is for one map at a time.")
            setup, limits, patterns = _decode(values["targets_hz"], values, member(request))
            answer = {"patterns": responses.as_rows(patterns, 4)}
            if values["predict"]:
                answer["prediction"] = predict(setup, values["targets_hz"], patterns, limits)
        return Response(answer)

    @sends_file(request={"multipart/form-data": DecodeFileSerializer})
    @action(detail=False, methods=["post"], parser_classes=[Uploads])
    def array(self, request: Request) -> responses.Download:
        """The same, from .npy to .npy."""
        values = validated(DecodeFileSerializer, request.data)
        with places.computing():
            targets_hz = read_array(uploaded_path(values["file"]))
            *_, patterns = _decode(targets_hz, values, member(request))
            return responses.array_download(patterns, "patterns")
