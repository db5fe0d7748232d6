from typing import Any

from rest_framework import serializers

from backend.requests import MAX_SEED
from backend.schema import RowsField, Shape, TargetMapSerializer
from backend.setups.models import DEFAULT_SETUP
from backend.targets.choices import MS_PER, UM_PER
from backend.targets.formats.tables import LABELS
from backend.targets.models import Target
from backend.targets.stacks import AXES, ORIGINS
from decoder.target_kinds import TARGET_KINDS
from simulation.maps import MAX_RATE_HZ

MAX_SEEN_TRIALS = 32


class TargetSerializer(serializers.ModelSerializer[Target]):
    setup = serializers.CharField(source="setup.name", read_only=True)
    owner = serializers.CharField(source="owner.username", allow_null=True, read_only=True)
    notes = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Target
        read_only_fields = ("has_pattern", "source")
        fields = (
            "id",
            "name",
            "setup",
            "owner",
            "private",
            "kind",
            *read_only_fields,
            "notes",
            "created",
        )


class SharingSerializer(Shape):
    id = serializers.IntegerField()
    title = serializers.CharField()


class ReachSerializer(Shape):
    lab_sees = serializers.BooleanField(help_text="Whether every member can reach it.")
    through = SharingSerializer(many=True, help_text="Its owner's experiments that the lab sees.")
    others = serializers.IntegerField(help_text="How many experiments other members have on it.")


class TargetWithMapSerializer(TargetSerializer):
    rates_hz = RowsField()
    blurred_hz = RowsField()
    region = RowsField(allow_null=True)

    class Meta(TargetSerializer.Meta):
        fields: Any = (*TargetSerializer.Meta.fields, *TargetMapSerializer().fields)


def _optional(kind: Any, label: str, about: str, **more: Any) -> Any:
    return kind(label=label, help_text=about, required=False, allow_null=True, **more)


def _one_of(choices: Any, label: str, about: str) -> Any:
    return _optional(serializers.ChoiceField, label, about, choices=list(choices))


def _number(label: str, about: str, low: float, high: float) -> Any:
    return _optional(serializers.FloatField, label, about, min_value=low, max_value=high)


_UNITS = {
    "hz": "Hz per bin",
    "hz-per-cell": "Hz per cell",
    "counts": "Spikes per bin",
    "thesis": "The thesis's log scale",
    "arbitrary": "Arbitrary",
}


class ChoicesSerializer(Shape):
    """The fields of `Choices`, for the API, the upload form and the `convert` command."""

    variable = _optional(serializers.CharField, "Variable", "Which of the file's variables.")
    labels = _one_of(LABELS, "Labels", "Whether a table's first row and column are labels.")
    axes = _one_of(AXES, "Axes", "Which axis is time (t), the rows (y) and the columns (x).")
    origin = _one_of(ORIGINS, "First value at", "The corner where the first value lies.")
    index = _optional(serializers.IntegerField, "Frame", "Of a stack, from 0.", min_value=0)
    last_index = _optional(
        serializers.IntegerField, "Mean up to frame", "The last frame to average.", min_value=0
    )
    population = _optional(serializers.CharField, "Population", "Whose spikes make the map.")
    time_unit = _one_of(MS_PER, "Times in", "The unit of the spike times.")
    position_unit = _one_of(UM_PER, "Positions in", "The unit of the cells' positions.")
    start_ms = _number("Start, ms", "When the counting of spikes starts.", -1e15, 1e15)
    duration_ms = _number("Duration, ms", "For how long spikes are counted.", 0.001, 1e15)
    units = _one_of(_UNITS.items(), "Units", "What the values are.")
    peak_rate_hz = _number(
        "Peak rate, Hz", "Rescale, so that this is the highest.", 1e-6, MAX_RATE_HZ
    )
    negatives = _one_of(("zero", "shift"), "Negative values", "Set them to 0, or shift all up.")
    missing = _one_of(("mask", "zero"), "Unmeasured bins", "Leave them out, or want 0 Hz there.")
    pixel_um = _number("µm per pixel", "By default, the map fills the setup's.", 0.01, 10_000)
    x_um = _number("Centre x, µm", "Where its middle lies, right of the array's.", -1e5, 1e5)
    y_um = _number("Centre y, µm", "Where its middle lies, above the array's.", -1e5, 1e5)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if unsound := [name for name, value in attrs.items() if value != value]:
            raise serializers.ValidationError({unsound[0]: ["A valid number is required."]})
        return attrs


class FileSerializer(ChoicesSerializer):
    file = serializers.FileField()
    positions = serializers.FileField(required=False, help_text="For spikes: id, x_um and y_um.")
    setup = serializers.CharField(default=DEFAULT_SETUP)
    kind = serializers.ChoiceField(
        ["map", "picture", "seen", "predicted"],
        default="map",
        help_text="Activity, or a picture: for the LEDs, for the eye, or for the setup's pathway.",
    )


class UploadSerializer(FileSerializer):
    name = serializers.CharField(required=False, allow_blank=True, max_length=200)
    trials = serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=1,
        max_value=MAX_SEEN_TRIALS,
        help_text="To average, for `seen`.",
    )
    target_kind = serializers.ChoiceField(
        list(TARGET_KINDS), default=None, allow_null=True, help_text="By default, as it looks."
    )
    private = serializers.BooleanField(default=False)
    seed = serializers.IntegerField(default=None, allow_null=True, min_value=0, max_value=MAX_SEED)


class OptionSerializer(Shape):
    label = serializers.CharField()  # type: ignore[assignment]
    choices = serializers.DictField(help_text="What to send, to take this option.")


class PreviewSerializer(Shape):
    variables = serializers.DictField(child=serializers.CharField())
    choices = serializers.DictField(help_text="Those that bear on this file. Null is still open.")
    notes = serializers.ListField(child=serializers.CharField())
    problem = serializers.CharField(help_text="Why it cannot be stored so, or empty.")
    options = OptionSerializer(many=True)
    map = TargetMapSerializer(allow_null=True)
    pattern = RowsField(allow_null=True, help_text="A picture, on the LEDs or in the eye's field.")
