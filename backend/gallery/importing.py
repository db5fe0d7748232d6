"""Storing the experiment of a bundle, which is checked like any other upload."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from backend.experiments.limits import key_of, unpack
from backend.experiments.models import DECODED, OWN_LIGHT, Entry, Experiment, Result
from backend.experiments.rescoring import rescore
from backend.experiments.submission import check_size, set_tags
from backend.gallery.bundles import LIGHT, MANIFEST, ManifestSerializer
from backend.gallery.unpacking import Unpacking, member_bytes
from backend.jobs.models import Job, Status
from backend.setups import runtime
from backend.setups.custom import create_setup, read_light_table
from backend.setups.models import SetupRow
from backend.storage.keeping import KEPT
from backend.web import places
from backend.web.requests import validated
from readers.files import blaming_the_file
from simulation import storage
from simulation.cortex.build import plan_populations
from simulation.cortex.model import Population
from simulation.errors import InputError
from simulation.prosthesis.spread import LightTable
from simulation.spec import PRESETS, SetupSpec

_MOST_LISTED_BYTES = 2**18  # of what is read whenever the gallery lists the experiment


def _is_coherent(manifest: dict[str, Any]) -> bool:
    """Only a member's own light may lack a target, and with it the scores."""
    own, entries = manifest.get("own_light"), manifest["entries"]
    if bool(own) != (manifest["decoder_kind"] == OWN_LIGHT) or (own and len(entries) > 1):
        return False
    results = [result for entry in entries for result in entry["recordings"]]
    scores = [manifest["scores"], *(r[k] for r in results for k in ("scores", "target_scores"))]
    return {each is not None for each in scores} == {not own or own["has_target"]}


def _manifest(archive: ZipFile) -> dict[str, Any]:
    with blaming_the_file("bundle"):
        given = json.load(member_bytes(archive, MANIFEST))
        storage.check_version(given["format_version"], Path("This bundle"))
        manifest: dict[str, Any] = validated(ManifestSerializer, given)
        json.dumps(manifest, allow_nan=False, ensure_ascii=False).encode()
    if len(json.dumps([manifest["origin"], manifest["scores"]])) > _MOST_LISTED_BYTES:
        raise InputError("The bundle's scores and its decoder's record are too long.")
    check_size(len(manifest["entries"]), manifest["trials"])
    if not _is_coherent(manifest):
        raise InputError("The bundle's light, targets and scores do not fit together.")
    for entry in manifest["entries"]:
        keys = [(each["condition"], each["number"]) for each in entry["recordings"]]
        trials = sorted(number for condition, number in keys if condition == DECODED)
        if len(set(keys)) < len(keys) or trials != list(range(manifest["trials"])):
            raise InputError(f"The bundle does not hold each trial of {entry['name']} once.")
    return manifest


def _light_of(setup: SetupRow) -> LightTable | None:
    return read_light_table(setup.light_path) if setup.light_path.exists() else None


def _same_light(first: LightTable | None, second: LightTable | None) -> bool:
    if first is None or second is None:
        return first is second
    return all(map(np.array_equal, vars(first).values(), vars(second).values(), strict=True))


def _known_setup(
    wanted: dict[str, Any], spec: SetupSpec, light: LightTable | None
) -> SetupRow | None:
    """The very same, or else one built from the same settings and seed."""
    alike = [setup for setup in SetupRow.objects.filter(KEPT).order_by("pk") if setup.spec == spec]
    if same := [setup for setup in alike if setup.fingerprint == wanted["fingerprint"]]:
        return same[0]
    if wanted["mozaik_model"]:
        raise InputError(
            f"The bundle's setup is the Mozaik model {wanted['mozaik_model']}, with fingerprint "
            f"{wanted['fingerprint']}. Import that model first."
        )
    return next((s for s in alike if not s.mozaik_model and _same_light(_light_of(s), light)), None)


def _new_setup(
    wanted: dict[str, Any], spec: SetupSpec, light: LightTable | None, owner: User
) -> SetupRow:
    if light is None and (preset := next((n for n in PRESETS if PRESETS[n] == spec), None)):
        return SetupRow.named(preset)
    name = wanted["name"]
    if name in PRESETS or SetupRow.objects.filter(name=name).exists():
        name = f"{name[:40]}-{wanted['fingerprint'][:8]}"
    return create_setup(name, wanted["settings"], light, owner)


def _populations(setup: SetupRow | None, spec: SetupSpec) -> Sequence[Population]:
    if setup and setup.fingerprint:
        return runtime.model(setup).cortex.populations
    return plan_populations(spec.sheet_um, spec.density_per_mm2)


def import_bundle(path: Path, owner: User) -> Experiment:
    with ExitStack() as files:
        with blaming_the_file("bundle"):
            archive = files.enter_context(ZipFile(path))
            light = (
                read_light_table(member_bytes(archive, LIGHT))
                if LIGHT in archive.namelist()
                else None
            )
        fields = _manifest(archive)
        wanted, entries, tags = fields.pop("setup"), fields.pop("entries"), fields.pop("tags", ())
        spec, limits = SetupSpec.from_dict(wanted["settings"]), fields["limits"]
        unpack(limits, spec)
        setup = _known_setup(wanted, spec, light)
        places.release_connection()
        unpacking = Unpacking(archive, spec, _populations(setup, spec), files)
        own, parts = fields.pop("own_light", None), []
        for index, entry in enumerate(entries):
            target = unpacking.target(index, entry) if not own or own["has_target"] else None
            pattern = (
                unpacking.own_light(entry, own, fields["trials"])
                if own
                else unpacking.pattern(index, entry)
            )
            results = [unpacking.result(index, each, pattern) for each in entry["recordings"]]
            parts.append((target, pattern, results))
        fields["private"] = bool(fields.get("private"))
        fields["regional"] = "region" in limits or any(t and t.has_region for t, *_ in parts)
        with transaction.atomic():
            setup = setup or _new_setup(wanted, spec, light, owner)
            job = Job.objects.create(kind="verify", status=Status.DONE, progress=1)
            experiment = Experiment.objects.create(
                setup=setup, owner=owner, job=job, imported=True, **fields
            )
            set_tags(experiment, tags)
            for index, (target, pattern, results) in enumerate(parts):
                if target:
                    target.setup, target.owner, target.private = setup, owner, experiment.private
                    target.save()
                if target and not own:
                    pattern.target, pattern.target_kind = target, target.kind
                    pattern.limits, pattern.limits_key = limits, key_of(limits)
                pattern.save()
                entry = Entry.objects.create(
                    experiment=experiment, index=index, target=target, pattern=pattern
                )
                for result in results:
                    result.entry = entry
                Result.objects.bulk_create(results)
    rescore(experiment)
    return experiment
