"""A setup's orientation map, cells and array, for its page."""

from typing import Any

import numpy as np
from rest_framework import serializers

from backend.setups import runtime
from backend.setups.models import SetupRow
from backend.storage.keeping import KEPT
from backend.web.schema import Shape

_SHOWN_CELLS = 1500


def _numbers() -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(allow_null=True))


class GridSerializer(Shape):
    count = serializers.IntegerField(help_text="Per side.")
    pitch_um = serializers.FloatField()


class CellsSerializer(Shape):
    name = serializers.CharField()
    count = serializers.IntegerField()
    has_opsin = serializers.BooleanField()
    expressing = serializers.IntegerField(help_text="How many of them do.")
    x_um, y_um, depth_um = _numbers(), _numbers(), _numbers()


class SetupAnatomySerializer(Shape):
    cortex = serializers.CharField(help_text="Its fingerprint.")
    shared_with = serializers.ListField(child=serializers.CharField())
    sheet_um = serializers.FloatField()
    orientation_deg = serializers.ListField(child=_numbers())
    populations = CellsSerializer(many=True, help_text="With the places of a sample of each.")
    leds = GridSerializer()
    shift_um = serializers.ListField(child=serializers.FloatField(), help_text="Of the array.")
    map = GridSerializer()


def _listed(values: np.ndarray) -> Any:
    return np.where(np.isnan(values), np.array(None), values.astype(float).round(1)).tolist()


def anatomy_fields(setup: SetupRow) -> dict[str, Any]:
    from simulation.anatomy import orientation_map

    model, spec, populations = runtime.model(setup), setup.spec, []
    for name, cells in model.cortex.cells.items():
        count = cells.stop - cells.start
        sample = cells.start + np.random.default_rng(0).permutation(count)[:_SHOWN_CELLS]
        places = {
            n: _listed(getattr(model.cortex, n)[sample]) for n in ("x_um", "y_um", "depth_um")
        }
        has_opsin = name in spec.opsin_populations
        expressing = np.count_nonzero(model.prosthesis.strengths[cells]) * has_opsin
        facts = {"name": name, "count": count, "has_opsin": has_opsin, "expressing": expressing}
        populations.append(facts | places)
    others = SetupRow.objects.filter(KEPT, cortex=setup.cortex).exclude(pk=setup.pk)
    return {
        "cortex": setup.cortex,
        "shared_with": list(others.order_by("pk").values_list("name", flat=True)),
        "sheet_um": spec.sheet_um,
        "orientation_deg": _listed(orientation_map(model)[0]),
        "populations": populations,
        "leds": vars(spec.leds),
        "shift_um": spec.shift_um,
        "map": vars(spec.grid),
    }
