"""What an experiment was made from, and what was made from it."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from rest_framework import serializers

from backend.decoders.models import DecoderRow
from backend.experiments import privacy
from backend.experiments.models import Experiment
from backend.storage.keeping import KEPT
from backend.web.schema import Shape

_MOST_RELATIVES = 50


class _LinkSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()


class AncestorSerializer(_LinkSerializer):
    in_bin = serializers.BooleanField()


class TargetAncestorSerializer(AncestorSerializer):
    file = serializers.CharField(help_text="The name of the upload, if it was one.")
    notes = serializers.ListField(child=serializers.CharField())
    owner = serializers.CharField(allow_null=True)
    lab_sees = serializers.BooleanField(help_text="Whether every member can reach it.")


class DecoderAncestorSerializer(AncestorSerializer):
    training = serializers.IntegerField(allow_null=True)
    datasets = AncestorSerializer(many=True)
    record = serializers.DictField()


class RelativeSerializer(_LinkSerializer):
    relation = serializers.ChoiceField(["repeats", "confirms", "repeated_by", "confirmed_by"])


class OriginSerializer(Shape):
    """The installation that a bundle came from."""

    owner = serializers.CharField(max_length=150)
    created = serializers.CharField(max_length=40)
    fingerprint = serializers.CharField(max_length=16)
    decoder_name = serializers.SlugField(max_length=50)
    transfer = serializers.BooleanField()
    record = serializers.DictField()


class LineageSerializer(Shape):
    setup = serializers.CharField()
    fingerprint = serializers.CharField()
    release = serializers.CharField(help_text="Of Optoscribe. Empty before 0.2.0.")
    targets = TargetAncestorSerializer(many=True)
    decoder = DecoderAncestorSerializer(allow_null=True)
    origin = OriginSerializer(allow_null=True)
    relatives = RelativeSerializer(many=True)


def _ancestor(row: Any, **more: Any) -> dict[str, Any]:
    return {"id": row.pk, "name": row.name, "in_bin": row.in_bin, **more}


def _decoder(decoder: DecoderRow) -> dict[str, Any]:
    training = (
        decoder.setup.trainings.filter(KEPT, name=decoder.name).values_list("pk", flat=True).first()
    )
    datasets = [_ancestor(dataset) for dataset in decoder.datasets.order_by("pk")]
    return _ancestor(decoder, training=training, datasets=datasets, record=decoder.record)


def _relatives(experiment: Experiment, user: User) -> list[dict[str, Any]]:
    parents = {experiment.repeats_id: "repeats", experiment.confirms_id: "confirms"}
    family = privacy.experiments(user).filter(
        Q(pk__in=parents) | Q(repeats=experiment) | Q(confirms=experiment)
    )
    return [
        {
            "id": pk,
            "name": title,
            "relation": parents.get(pk, "confirmed_by" if confirms else "repeated_by"),
        }
        for pk, title, confirms in family.order_by("pk").values_list("pk", "title", "confirms")[
            :_MOST_RELATIVES
        ]
    ]


def lineage(experiment: Experiment, user: User) -> dict[str, Any]:
    used = [e.target for e in experiment.entries.select_related("target__owner") if e.target]
    shared = privacy.targets(privacy.ANYONE).in_bulk([target.pk for target in used])
    targets = [
        _ancestor(t, file=t.source, notes=t.notes, lab_sees=t.pk in shared)
        | {"owner": t.owner and t.owner.username}
        for t in used
    ]
    return {
        "setup": experiment.setup.name,
        "fingerprint": experiment.setup.fingerprint,
        "release": experiment.release,
        "targets": targets,
        "decoder": experiment.decoder and _decoder(experiment.decoder),
        "origin": experiment.origin,
        "relatives": _relatives(experiment, user),
    }
