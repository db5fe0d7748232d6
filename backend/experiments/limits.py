"""A decode's limits as the API takes them and the database holds them: masks are lists of boxes."""

import hashlib
import json
from dataclasses import replace
from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from backend.targets.models import Target
from decoder.limits import Limits
from simulation.errors import InputError
from simulation.maps import Grid
from simulation.spec import SetupSpec

#: Only the limits that are set, so that no limits is the empty object.
Stored = dict[str, Any]
_MOST_BOXES, _MOST_WARMING_C = 5000, 1000


def _boxes() -> serializers.ListField:
    box = serializers.ListField(child=serializers.IntegerField(min_value=0), max_length=4)
    return serializers.ListField(child=box, default=list, max_length=_MOST_BOXES)


class LimitsSerializer(serializers.Serializer[Any]):
    max_mean_drive = serializers.FloatField(default=None, allow_null=True)
    max_warming_c = serializers.FloatField(
        default=None,
        allow_null=True,
        max_value=_MOST_WARMING_C,
        help_text="By default 2 under physical light, and otherwise none.",
    )
    dead_leds = _boxes()
    region = _boxes()

    def to_internal_value(self, data: Any) -> Stored:
        # A misspelt limit must not pass as no limit.
        if isinstance(data, dict) and (unknown := sorted(set(data) - set(self.fields))):
            known = ", ".join(self.fields)
            raise serializers.ValidationError({unknown[0]: [f"The limits are {known}."]})
        values = super().to_internal_value(data)
        return {name: value for name, value in values.items() if value not in (None, [])}


@extend_schema_field(LimitsSerializer)
class LimitsField(serializers.JSONField):
    """Limits as they are stored."""


def _mask(boxes: list[list[int]] | None, grid: Grid, what: str) -> np.ndarray | None:
    if boxes is None:
        return None
    mask = np.zeros(grid.shape, bool)
    for box in boxes:
        if len(box) not in (2, 4) or max(box) >= grid.count or box[0] > box[-2] or box[1] > box[-1]:
            raise InputError(
                f"Each item of {what} is [row, column] or [top, left, bottom, right], counted from "
                f"0 to {grid.count - 1} with both ends included. {box} is neither."
            )
        mask[box[0] : box[-2] + 1, box[1] : box[-1] + 1] = True
    return mask


def unpack(stored: Stored, spec: SetupSpec) -> Limits:
    limits = Limits(
        stored.get("max_mean_drive", 1.0),
        _mask(stored.get("dead_leds"), spec.leds, "the dead LEDs"),
        _mask(stored.get("region"), spec.grid, "the region"),
        stored.get("max_warming_c"),
    )
    limits.check(spec)
    return limits


def key_of(stored: Stored) -> str:
    return hashlib.sha256(json.dumps(stored, sort_keys=True).encode()).hexdigest() if stored else ""


def for_target(limits: Limits, target: Target | None) -> Limits:
    """A target that covers only some bins has them as its region, within any other."""
    if target is None or (region := target.region()) is None:
        return limits
    if not (region := region & limits.bins(target.setup.spec)).any():
        raise InputError(f"The region of interest lies outside what {target.name} covers.")
    return replace(limits, region=region)
