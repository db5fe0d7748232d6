"""A finished experiment as one ZIP: a manifest, and its stored files as they are.

The cortex and the decoder stay behind. They are large, and an imported cortex holds code.
"""

import json
import tempfile
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from django.db.models import Prefetch
from rest_framework import serializers

from backend.errors import NotReadyError
from backend.experiments import privacy
from backend.experiments.forms import DescriptionSerializer
from backend.experiments.limits import LimitsSerializer
from backend.experiments.models import Entry, Experiment, Result
from backend.experiments.own_light import TimingSerializer
from backend.experiments.score_shapes import (
    LightSerializer,
    ScoresSerializer,
    TargetScoresSerializer,
    TrialScoresSerializer,
)
from backend.experiments.submission import MAX_TARGETS, MAX_TRIALS
from backend.experiments.takes import CONDITIONS
from backend.gallery.lineage import OriginSerializer
from backend.jobs.models import Status
from backend.targets.gratings import GratingSerializer
from backend.web import places
from backend.web.requests import MAX_SEED
from backend.web.schema import Shape
from decoder.target_kinds import TARGET_KINDS
from simulation import storage
from simulation.engines.registry import ENGINES
from simulation.errors import DamagedError

MANIFEST, LIGHT = "experiment.json", "light.npz"


def member_name(index: int, part: str, number: int = 0) -> str:
    """`part` is `target`, `pattern` or a result's condition."""
    return f"{index}/{part}-{number}.npz"


class _SetupSerializer(Shape):
    name = serializers.SlugField(max_length=50)
    settings = serializers.DictField()
    fingerprint = serializers.RegexField(r"^[0-9a-f]{16}$")
    has_own_light = serializers.BooleanField()
    mozaik_model = serializers.CharField(allow_blank=True, max_length=200)


class _ResultSerializer(Shape):
    condition = serializers.ChoiceField(CONDITIONS)
    number = serializers.IntegerField(min_value=0, max_value=MAX_TRIALS)
    engine = serializers.ChoiceField(list(ENGINES))
    scores = TrialScoresSerializer(allow_null=True)
    target_scores = TargetScoresSerializer(allow_null=True)


class _OwnLightSerializer(Shape):
    name = serializers.CharField(max_length=200)
    timing = TimingSerializer()
    has_target = serializers.BooleanField()


class _EntrySerializer(Shape):
    name = serializers.CharField(max_length=200)
    file = serializers.CharField(allow_blank=True, max_length=200)
    notes = serializers.ListField(child=serializers.CharField(max_length=2000), max_length=100)
    kind = serializers.ChoiceField(list(TARGET_KINDS), required=False)
    grating = GratingSerializer(required=False)
    light = LightSerializer()
    recordings = serializers.ListField(child=_ResultSerializer(), max_length=2 * MAX_TRIALS)


class ManifestSerializer(DescriptionSerializer):
    title = serializers.CharField(max_length=200)
    release = serializers.CharField(allow_blank=True, max_length=40)
    setup = _SetupSerializer()
    origin = OriginSerializer()
    decoder_kind = serializers.SlugField(max_length=30)
    limits = LimitsSerializer()
    engine = serializers.ChoiceField(list(ENGINES))
    trials = serializers.IntegerField(min_value=1, max_value=MAX_TRIALS)
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED)
    controls = serializers.BooleanField()
    scores = ScoresSerializer(allow_null=True)
    own_light = _OwnLightSerializer(required=False)
    entries = serializers.ListField(child=_EntrySerializer(), min_length=1, max_length=MAX_TARGETS)


def _origin(experiment: Experiment) -> dict[str, Any]:
    earlier: dict[str, Any] = experiment.origin or {}
    if experiment.imported:
        return earlier
    return {
        "owner": experiment.owner.username,
        "created": experiment.created.isoformat(timespec="seconds"),
        "fingerprint": experiment.setup.fingerprint,
        "decoder_name": experiment.decoder_name,
        "transfer": experiment.transfer,
        "record": experiment.decoder.record if experiment.decoder else earlier.get("record", {}),
    }


def _write_entry(archive: ZipFile, entry: Entry) -> dict[str, Any]:
    assert entry.pattern
    entry.pattern.load()  # which notices damage
    archive.write(entry.pattern.path, member_name(entry.index, "pattern"))
    if target := entry.target:
        arrays = target.load()
        if target.setup_id != entry.experiment.setup_id:  # its pattern is for other LEDs
            arrays.pop("pattern", None)
        with archive.open(member_name(entry.index, "target"), "w") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
    for each in (results := list(entry.results.all())):
        if each.salvage() is None:
            raise DamagedError(each.path)
        archive.write(each.path, member_name(entry.index, each.condition, each.number))
    kept = list(_ResultSerializer().get_fields())
    return {
        "name": str(entry),
        "file": target.source if target else "",
        "notes": target.notes if target else [],
        **({"kind": target.kind} if target else {}),
        **({"grating": target.grating} if target and target.grating else {}),
        "light": entry.pattern.light,
        "recordings": [{name: getattr(each, name) for name in kept} for each in results],
    }


def write_bundle(experiment: Experiment) -> IO[bytes]:
    """An open temporary file."""
    if experiment.status != Status.DONE:
        raise NotReadyError(
            f"Only a finished experiment has a bundle. This is {experiment.status}."
        )
    setup, origin = experiment.setup, _origin(experiment)
    own = ("title", "notes", "release", "decoder_kind", "limits", "engine", "trials")
    in_order = Prefetch("results", Result.objects.order_by("pk"))
    entries = list(
        experiment.entries.select_related("target", "pattern").prefetch_related(in_order)
    )
    manifest = {
        "private": privacy.starts_private((entry.target for entry in entries), experiment),
        "format_version": storage.FORMAT_VERSION,
        **{name: getattr(experiment, name) for name in (*own, "seed", "controls", "scores")},
        "tags": [tag.name for tag in experiment.tags.all()],
        "setup": {name: getattr(setup, name) for name in _SetupSerializer().get_fields()}
        | {"fingerprint": origin["fingerprint"]},
        "convention": setup.spec.convention,
        "origin": origin,
    }
    if own_light := experiment.own_light:
        kept = {name: own_light[name] for name in ("name", "timing")}
        manifest["own_light"] = {**kept, "has_target": bool(entries[0].target)}
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with places.reading(), ZipFile(file, "w") as archive:
        manifest["entries"] = [_write_entry(archive, entry) for entry in entries]
        archive.writestr(MANIFEST, json.dumps(manifest))
        if setup.has_own_light and not setup.mozaik_model:
            storage.load_arrays(setup.light_path)  # which notices damage
            archive.write(setup.light_path, LIGHT)
    return file
