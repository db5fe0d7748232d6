"""Storing the experiment of a bundle, which is checked like any other upload."""

import io
import json
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from backend.experiments import own_light
from backend.experiments.films import shown_edges
from backend.experiments.limits import key_of, unpack
from backend.experiments.models import DECODED, OWN_LIGHT, Entry, Experiment, Pattern, Result
from backend.experiments.rescoring import rescore
from backend.experiments.spikes import MOST_EXPORTED_SPIKES
from backend.experiments.submission import MAX_TRIALS, check_size, set_tags
from backend.gallery.bundles import LIGHT, MANIFEST, ManifestSerializer, member_name
from backend.jobs.models import Job, Status
from backend.setups import runtime
from backend.setups.custom import create_setup, read_light_table
from backend.setups.models import SetupRow
from backend.storage.files import new_file
from backend.storage.keeping import KEPT
from backend.targets.models import Target, checksum_of
from backend.web import places
from backend.web.requests import validated
from decoder.target_kinds import likely_kind
from readers.drives import MOST_DRIVES
from readers.files import blaming_the_file
from readers.formats.numpy_files import read_npz
from simulation import storage
from simulation.cortex.build import plan_populations
from simulation.cortex.model import Population, most_spikes
from simulation.errors import InputError
from simulation.light import Timing
from simulation.prosthesis.spread import LightTable
from simulation.spec import PRESETS, SetupSpec
from simulation.trials import MOST_STORED_SPIKES

_MOST_MEMBER_BYTES, _MOST_FILM_BYTES = 64 * 2**20, 2**30
_MOST_LISTED_BYTES = 2**18  # of what is read whenever the gallery lists the experiment
_MOST_STORED_BYTES = 8 * 2**30
_MOST_HZ = 1e6


class _Rule(NamedTuple):
    """What an array must be. A range holds the lengths that an axis may have."""

    shape: tuple[int | range, ...]
    most: float
    dtype: type = np.float32
    is_needed: bool = True

    def fits(self, shape: tuple[int, ...]) -> bool:
        return len(shape) == len(self.shape) and all(
            side in wanted if isinstance(wanted, range) else side == wanted
            for wanted, side in zip(self.shape, shape, strict=True)
        )


def _check_total(count: int) -> None:
    if count > _MOST_STORED_BYTES:
        raise InputError(f"The bundle unpacks to over {_MOST_STORED_BYTES >> 30} GB.")


def _bytes(archive: ZipFile, name: str, most: int = _MOST_MEMBER_BYTES) -> io.BytesIO:
    if archive.getinfo(name).file_size > most:
        raise InputError(f"The bundle's {name} is over {most >> 20} MB.")
    return io.BytesIO(archive.read(name))


def _arrays(archive: ZipFile, name: str, rules: dict[str, _Rule]) -> dict[str, np.ndarray]:
    is_film = "drives" in rules or "frame_counts" in rules
    most_bytes = _MOST_FILM_BYTES if is_film else _MOST_MEMBER_BYTES
    with blaming_the_file("bundle"):
        found = {each.name: each for each in read_npz(_bytes(archive, name, most_bytes))}
        arrays: dict[str, np.ndarray] = {}
        for key, rule in rules.items():
            if key in found or rule.is_needed:
                array = found[key]
                if not (array.is_numeric and rule.fits(array.shape)):
                    raise InputError(f"In the bundle's {name}, {key} does not fit its setup.")
                if not (((values := array.load()) >= 0) & (values <= rule.most)).all():
                    raise InputError(f"In the bundle's {name}, {key} is out of range.")
                arrays[key] = values.astype(rule.dtype, copy=False)
    return arrays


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
        given = json.load(_bytes(archive, MANIFEST))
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


def _result_rules(
    condition: str, spec: SetupSpec, populations: Sequence[Population], pattern: Pattern
) -> dict[str, _Rule]:
    if condition != DECODED:
        return {
            "rates_hz": _Rule((range(1, MAX_TRIALS + 1), *spec.grid.shape), _MOST_HZ),
            "pattern": _Rule(spec.leds.shape, 1),
        }
    edges, cells = shown_edges(spec, pattern), sum(each.count for each in populations)
    steps, most = int(edges[-1]), MOST_EXPORTED_SPIKES if pattern.is_flash else MOST_STORED_SPIKES
    spikes = range(min(most_spikes(populations, steps), most) + 1)
    film = {"frame_counts": _Rule((len(edges) - 1, *spec.grid.shape), most, np.uint32)}
    return ({} if pattern.is_flash else film) | {
        "rates_hz": _Rule((1, *spec.grid.shape), _MOST_HZ),
        "spike_cell": _Rule((spikes,), cells - 1, np.int32),
        "spike_step": _Rule((spikes,), steps - 1, np.int32),
    }


class _Unpacking:
    """Checks and stores a bundle's files. They are removed again if `files` closes on an error."""

    def __init__(
        self, archive: ZipFile, spec: SetupSpec, populations: Sequence[Population], files: ExitStack
    ) -> None:
        self.archive, self.spec, self.populations, self.files = archive, spec, populations, files
        self.folder, self._stored_bytes = f"experiments/{uuid.uuid4().hex}", 0
        _check_total(sum(member.file_size for member in archive.infolist()))

    def _store(self, folder: str, arrays: dict[str, np.ndarray]) -> str:
        self._stored_bytes += sum(array.nbytes for array in arrays.values())
        _check_total(self._stored_bytes)
        return self.files.enter_context(new_file(folder, **arrays))

    def target(self, index: int, entry: dict[str, Any]) -> Target:
        rules = {
            "rates_hz": _Rule(self.spec.grid.shape, _MOST_HZ),
            "pattern": _Rule(self.spec.leds.shape, 1, is_needed=False),
            "region": _Rule(self.spec.grid.shape, 1, bool, is_needed=False),
        }
        arrays = _arrays(self.archive, member_name(index, "target"), rules)
        self.spec.check_targets(arrays["rates_hz"])
        rates_hz, region = arrays["rates_hz"], arrays.get("region")
        return Target(
            kind=entry.get("kind") or likely_kind(rates_hz, self.spec.trial_ms, region),
            checksum=checksum_of(rates_hz),
            attached=True,
            name=entry["name"],
            source=entry["file"],
            notes=entry["notes"],
            has_pattern="pattern" in arrays,
            has_region="region" in arrays,
            file=self._store("targets", arrays),
        )

    def pattern(self, index: int, entry: dict[str, Any]) -> Pattern:
        rules = {"pattern": _Rule(self.spec.leds.shape, 1)}
        arrays = _arrays(self.archive, member_name(index, "pattern"), rules)
        return Pattern(light=entry["light"], file=self._store("patterns", arrays))

    def own_light(self, entry: dict[str, Any], stated: dict[str, Any], trials: int) -> Pattern:
        leds, timing = self.spec.leds, Timing(**stated["timing"])
        film = (range(2, MOST_DRIVES // leds.count**2 + 1), 1, *leds.shape)
        rules = {"pattern": _Rule(leds.shape, 1), "drives": _Rule(film, 1, is_needed=False)}
        arrays = _arrays(self.archive, member_name(0, "pattern"), rules)
        light = timing.light(arrays.get("drives", arrays["pattern"]), self.spec)
        check_size(1, trials, light.duration_ms)
        return Pattern(
            own=own_light.described(stated["name"], light, timing, self.spec),
            light=entry["light"],
            file=self._store("patterns", own_light.stored_arrays(light)),
        )

    def result(self, index: int, fields: dict[str, Any], pattern: Pattern) -> Result:
        name = member_name(index, fields["condition"], fields["number"])
        rules = _result_rules(fields["condition"], self.spec, self.populations, pattern)
        arrays = _arrays(self.archive, name, rules)
        spike_counts = {len(arrays[key]) for key in arrays if key.startswith("spike_")}
        if len(spike_counts) > 1:
            raise InputError(f"The arrays of the bundle's {name} do not fit together.")
        return Result(file=self._store(self.folder, arrays), **fields)


def _populations(setup: SetupRow | None, spec: SetupSpec) -> Sequence[Population]:
    if setup and setup.fingerprint:
        return runtime.model(setup).cortex.populations
    return plan_populations(spec.sheet_um, spec.density_per_mm2)


def import_bundle(path: Path, owner: User) -> Experiment:
    with ExitStack() as files:
        with blaming_the_file("bundle"):
            archive = files.enter_context(ZipFile(path))
            light = (
                read_light_table(_bytes(archive, LIGHT)) if LIGHT in archive.namelist() else None
            )
        fields = _manifest(archive)
        wanted, entries, tags = fields.pop("setup"), fields.pop("entries"), fields.pop("tags", ())
        spec, limits = SetupSpec.from_dict(wanted["settings"]), fields["limits"]
        unpack(limits, spec)
        setup = _known_setup(wanted, spec, light)
        places.release_connection()
        unpacking = _Unpacking(archive, spec, _populations(setup, spec), files)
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
