"""What any template can ask."""

from django import template

from backend.setups.models import SetupRow
from simulation.spec import PRESETS

register = template.Library()


@register.filter
def convention(name: str) -> str:
    """That of the setup with this name, unless its light is physical."""
    row = SetupRow.objects.filter(name=name).first() if name else None
    spec = row.spec if row else PRESETS.get(name)
    return "" if spec is None or spec.is_physical else spec.convention
