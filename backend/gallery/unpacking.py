"""Checking and storing the arrays of a bundle."""

import io
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np

from backend.experiments import own_light
from backend.experiments.films import shown_edges
from backend.experiments.models import DECODED, Pattern, Result
from backend.experiments.spikes import MOST_EXPORTED_SPIKES
from backend.experiments.submission import MAX_TRIALS, check_size
from backend.gallery.bundles import member_name
from backend.storage.files import new_file
from backend.targets.models import Target, checksum_of
from decoder.target_kinds import likely_kind
from readers.drives import MOST_DRIVES
from readers.files import blaming_the_file
from readers.formats.numpy_files import read_npz
from simulation.cortex.model import Population, most_spikes
from simulation.errors import InputError
from simulation.light import Timing
from simulation.spec import SetupSpec
from simulation.trials import MOST_STORED_SPIKES

_MOST_MEMBER_BYTES, _MOST_FILM_BYTES = 64 * 2**20, 2**30
_MOST_STORED_BYTES = 8 * 2**30
_MOST_HZ, _MOST_PIXELS = 1e6, 2048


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


def member_bytes(archive: ZipFile, name: str, most: int = _MOST_MEMBER_BYTES) -> io.BytesIO:
    if archive.getinfo(name).file_size > most:
        raise InputError(f"The bundle's {name} is over {most >> 20} MB.")
    return io.BytesIO(archive.read(name))


def _arrays(archive: ZipFile, name: str, rules: dict[str, _Rule]) -> dict[str, np.ndarray]:
    is_film = "drives" in rules or "frame_counts" in rules
    most_bytes = _MOST_FILM_BYTES if is_film else _MOST_MEMBER_BYTES
    with blaming_the_file("bundle"):
        found = {each.name: each for each in read_npz(member_bytes(archive, name, most_bytes))}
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


class Unpacking:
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
            "picture": _Rule((range(1, _MOST_PIXELS + 1),) * 2, 1, is_needed=False),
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
            has_picture="picture" in arrays,
            grating=entry.get("grating"),
            has_region="region" in arrays,
            file=self._store("targets", arrays),
        )

    def pattern(self, index: int, entry: dict[str, Any]) -> Pattern:
        rules = {"pattern": _Rule(self.spec.leds.shape, 1)}
        arrays = _arrays(self.archive, member_name(index, "pattern"), rules)
        return Pattern(light=entry["light"], file=self._store("patterns", arrays))

    def own_light(self, entry: dict[str, Any], stated: dict[str, Any], trials: int) -> Pattern:
        leds, timing = self.spec.leds, Timing(**stated["timing"])
        colours = range(1, len(self.spec.opsins) + 1)
        film = (range(1, MOST_DRIVES // leds.count**2 + 1), colours, *leds.shape)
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
