"""A grating, as the API takes it and a target keeps it."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from backend.web.schema import WithNumbers
from simulation.vision.films import Grating


def _number(name: str, low: float, high: float) -> serializers.FloatField:
    return serializers.FloatField(default=getattr(Grating, name), min_value=low, max_value=high)


class GratingSerializer(WithNumbers):
    orientation_deg = serializers.FloatField(
        min_value=-360, max_value=360, help_text="Of the stripes, anticlockwise from horizontal."
    )
    cycles_per_degree = _number("cycles_per_degree", 0, 5)
    drift_hz = _number("drift_hz", -50, 50)
    contrast = _number("contrast", 0, 1)


@extend_schema_field(GratingSerializer)
class GratingField(serializers.JSONField):
    """A grating as it is stored."""
