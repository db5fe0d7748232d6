"""What the API is sent about experiments."""

from rest_framework import serializers

from backend.experiments.confirmation import CONFIRMING
from backend.experiments.limits import LimitsSerializer
from backend.experiments.submission import MAX_TARGETS, MAX_TRIALS
from backend.web.requests import MAX_ID, MAX_SEED
from backend.web.schema import Shape
from decoder.kinds import DEFAULT_KIND
from simulation.engines.registry import DEFAULT_ENGINE


def _seed(about: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        required=False, min_value=0, max_value=MAX_SEED, help_text=about
    )


class DescriptionSerializer(Shape):
    title = serializers.CharField(required=False, allow_blank=True, max_length=200)
    notes = serializers.CharField(required=False, allow_blank=True, max_length=20_000)
    tags = serializers.ListField(
        child=serializers.RegexField(r"^[^,]+$", max_length=40), required=False, max_length=20
    )
    private = serializers.BooleanField(
        required=False, allow_null=True, help_text="By default, only if a target is."
    )


class TrialsSerializer(DescriptionSerializer):
    engine = serializers.CharField(default=DEFAULT_ENGINE)
    trials = serializers.IntegerField(default=5, min_value=1, max_value=MAX_TRIALS)
    seed = _seed("By default, a fresh one.")


class RunSerializer(TrialsSerializer):
    targets = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_ID),
        allow_empty=False,
        max_length=MAX_TARGETS,
    )
    limits = LimitsSerializer(default=dict)
    setup = serializers.CharField(
        default="", help_text="Any that shares the targets. By default, the first target's."
    )


class NewExperimentSerializer(RunSerializer):
    decoder = serializers.CharField(default=DEFAULT_KIND)
    controls = serializers.BooleanField(required=False, allow_null=True)


class AgainSerializer(Shape):
    trials = serializers.IntegerField(required=False, min_value=1, max_value=MAX_TRIALS)


class ConfirmationSerializer(AgainSerializer):
    engine = serializers.ChoiceField(list(CONFIRMING), default="mozaik")


class RerunSerializer(AgainSerializer):
    seed = _seed("By default, a fresh one. The experiment's own repeats its trials.")


class WhichTargetSerializer(Shape):
    target_index = serializers.IntegerField(default=0, min_value=0, max_value=MAX_TARGETS)


class WhichTrialSerializer(WhichTargetSerializer):
    trial = serializers.IntegerField(default=0, min_value=0, max_value=MAX_TRIALS)


class WhichTrialsSerializer(WhichTargetSerializer):
    trial = serializers.IntegerField(
        default=None, min_value=0, max_value=MAX_TRIALS, help_text="By default, all of them."
    )
