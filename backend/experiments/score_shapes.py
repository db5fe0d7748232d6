"""The shapes of scores, for the API's description and for checking a bundle's."""

from typing import get_args

from rest_framework import serializers

from backend.web.schema import Shape
from decoder.target_kinds import Scale


class EstimateSerializer(Shape):
    mean = serializers.FloatField()
    ci95 = serializers.ListField(
        child=serializers.FloatField(), min_length=2, max_length=2, allow_null=True
    )


class LightSerializer(Shape):
    mean_drive = serializers.FloatField()
    peak_drive = serializers.FloatField()
    mean_flux_photons_per_s_cm2 = serializers.FloatField()
    peak_flux_photons_per_s_cm2 = serializers.FloatField()
    mean_irradiance_mw_per_mm2 = serializers.FloatField()
    # Releases before 0.6.0 did not store these.
    emitted_mw = serializers.FloatField(required=False)
    heat_mw = serializers.FloatField(required=False)
    warming_c = serializers.FloatField(
        required=False, help_text="At the hottest point, if the light went on for good."
    )


def _curve(about: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), max_length=180, help_text=about)


class TuningSerializer(Shape):
    offsets_deg = _curve("A cell's preferred orientation, less the grating's.")
    curve_hz = _curve("The mean rate of the cells at each offset.")
    selectivity = EstimateSerializer()
    angle_error_deg = EstimateSerializer()
    decoded_deg = serializers.FloatField(allow_null=True, help_text="Of a single target.")


class TrialScoresSerializer(Shape):
    mse = serializers.FloatField()
    one_minus_ssim = serializers.FloatField()
    column_rmse_hz = serializers.FloatField()
    column_correlation = serializers.FloatField()


class TargetScoresSerializer(Shape):
    mse = EstimateSerializer()
    one_minus_ssim = EstimateSerializer()
    column_rmse_hz = EstimateSerializer()
    column_correlation = EstimateSerializer()
    trials = serializers.IntegerField()
    light = LightSerializer()
    tuning = TuningSerializer(required=False, help_text="Over the targets that are gratings.")
    engine = serializers.CharField(max_length=20)


class ByScaleSerializer(Shape):
    bins = EstimateSerializer(allow_null=True)
    columns = EstimateSerializer(allow_null=True)


class SetScoresSerializer(TargetScoresSerializer):
    error_removed = EstimateSerializer(allow_null=True, help_text="At the scale that leads.")
    error_removed_by_scale = ByScaleSerializer(required=False)
    targets = serializers.IntegerField()


class ScoresSerializer(SetScoresSerializer):
    controls = serializers.DictField(child=SetScoresSerializer())
    scale = serializers.ChoiceField(
        get_args(Scale), required=False, help_text="Which suits the targets' kinds, and so leads."
    )
