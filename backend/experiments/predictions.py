"""What the forward model expects of a pattern, as JSON."""

from typing import Any

import numpy as np
from rest_framework import serializers

from backend.decoders import loaded
from backend.decoders.names import find_decoder
from backend.setups import runtime
from backend.setups.models import SetupRow
from backend.web import places, responses
from backend.web.schema import MapSerializer, RowsField, Shape
from decoder.kinds import OPTIMISED
from decoder.limits import Limits


class OutOfReachSerializer(Shape):
    share = serializers.FloatField()
    bins = RowsField()


class PredictionSerializer(MapSerializer):
    scores = serializers.DictField(child=serializers.FloatField(), help_text="Of one trial.")
    out_of_reach = serializers.DictField(child=OutOfReachSerializer())


def predict(
    setup: SetupRow, target_hz: np.ndarray, pattern: np.ndarray, limits: Limits
) -> dict[str, Any]:
    if (stored := find_decoder(setup, OPTIMISED.name)) is None:
        raise runtime.not_ready(setup, f"the {OPTIMISED.name} decoder")
    with places.computing():
        forecaster = loaded.forecaster(stored)
        rates_hz, scores, out_of_reach = forecaster.forecast(target_hz, pattern, limits)
    beyond = {
        reason: {"share": bins[limits.bins(setup.spec)].mean(), "bins": bins.astype(int).tolist()}
        for reason, bins in out_of_reach.items()
    }
    return {
        **responses.map_fields(rates_hz, setup.spec.grid),
        "scores": scores,
        "out_of_reach": beyond,
    }
