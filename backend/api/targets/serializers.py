from typing import Any

from rest_framework import serializers

from backend.setups.models import DEFAULT_SETUP
from backend.targets import held
from backend.targets.choices import MAX_SEEN_TRIALS, ChoicesSerializer
from backend.targets.gratings import GratingField, GratingSerializer
from backend.targets.models import Target
from backend.web.requests import MAX_SEED
from backend.web.schema import RowsField, Shape, TargetMapSerializer
from decoder.target_kinds import TARGET_KINDS


class TargetSerializer(serializers.ModelSerializer[Target]):
    setup = serializers.CharField(source="setup.name", read_only=True)
    owner = serializers.CharField(source="owner.username", allow_null=True, read_only=True)
    notes = serializers.ListField(child=serializers.CharField(), read_only=True)
    grating = GratingField(allow_null=True, read_only=True)

    class Meta:
        model = Target
        read_only_fields = ("has_pattern", "has_picture", "source")
        fields = (
            "id",
            "name",
            "setup",
            "owner",
            "private",
            "kind",
            *read_only_fields,
            "grating",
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


def _files(**more: Any) -> Any:
    about = "One, or each of NEST's or Kilosort's."
    return serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), help_text=about, **more
    )


def _held(about: str) -> Any:
    return serializers.RegexField(f"^{held.KEY}$", required=False, help_text=about)


class HoldingSerializer(Shape):
    file = _files(allow_empty=False)


class HeldSerializer(Shape):
    id = serializers.CharField()


class FileSerializer(ChoicesSerializer):
    file = _files(required=False)
    upload = _held("In place of `file`, an id from `uploads/`.")
    positions_upload = _held("In place of `positions`.")
    positions = serializers.FileField(required=False, help_text="For spikes: id, x_um and y_um.")
    setup = serializers.CharField(default=DEFAULT_SETUP)
    kind = serializers.ChoiceField(
        ["map", "picture", "seen", "predicted"],
        default="map",
        help_text="Activity, or a picture: for the LEDs, for the eye, or for the setup's pathway.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if bool(attrs.get("file")) == ("upload" in attrs):
            raise serializers.ValidationError({"file": ["Send a file, or the id of an upload."]})
        return super().validate(attrs)


class _NewTargetSerializer(Shape):
    name = serializers.CharField(required=False, allow_blank=True, max_length=200)
    trials = serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=1,
        max_value=MAX_SEEN_TRIALS,
        help_text="To average, for what is seen.",
    )
    private = serializers.BooleanField(default=False)
    seed = serializers.IntegerField(default=None, allow_null=True, min_value=0, max_value=MAX_SEED)


class UploadSerializer(FileSerializer, _NewTargetSerializer):
    target_kind = serializers.ChoiceField(
        list(TARGET_KINDS), default=None, allow_null=True, help_text="By default, as it looks."
    )


class NewGratingSerializer(GratingSerializer, _NewTargetSerializer):
    setup = serializers.CharField(default=DEFAULT_SETUP)


class OptionSerializer(Shape):
    label = serializers.CharField()  # type: ignore[assignment]
    choices = serializers.DictField(help_text="What to send, to take this option.")


class PreviewSerializer(Shape):
    variables = serializers.DictField(child=serializers.CharField())
    choices = serializers.DictField(help_text="Those that bear on this file. Null is still open.")
    notes = serializers.ListField(child=serializers.CharField())
    problem = serializers.CharField(help_text="Why it cannot be stored so, or empty.")
    options = OptionSerializer(many=True)
    table = serializers.DictField(allow_null=True, help_text="Its edges, with the data marked.")
    map = TargetMapSerializer(allow_null=True)
    pattern = RowsField(allow_null=True, help_text="A picture, on the LEDs or in the eye's field.")
