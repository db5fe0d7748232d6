"""Storing a new dataset, and the job that simulates its pairs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from backend.datasets.models import Dataset, Origin
from backend.jobs import queue, resuming
from backend.jobs.lease import Lease
from backend.setups import runtime
from backend.setups.building import ensure_built
from backend.setups.models import SetupRow, check_name
from backend.storage import home
from backend.storage.files import adopt, incoming
from backend.web import places
from decoder import imports, recipes
from decoder.statistics import describe
from learning.datasets import Split
from readers.contents import NamedFile
from readers.reading import pictures_in
from readers.series import gain_to_hz, read_series
from simulation.errors import InputError
from simulation.pictures import GENERATORS

DEFAULT_PATTERNS = 1000
MAX_PAIRS = 1_000_000


def check_free(setup: SetupRow, name: str) -> None:
    check_name(name, "dataset")
    if name.lower().startswith("calibration-"):
        raise InputError("Names that start with calibration- are kept for a setup's preparation.")
    if setup.datasets.filter(name__iexact=name).exists():
        raise InputError(f"Setup {setup.name} has a dataset named {name} already, or in the bin.")


def _draft(setup: SetupRow, name: str) -> AbstractContextManager[Path]:
    check_free(setup, name)
    return incoming()


@transaction.atomic
def _keep(draft: Path, dataset: Dataset) -> Dataset:
    check_free(dataset.setup, dataset.name)
    if dataset.recipe:
        dataset.job = queue.submit("dataset", resuming.LANE, dataset.owner)
    dataset.save()
    adopt(draft, dataset.folder)
    return dataset


def _pictures(files: Iterable[NamedFile]) -> Iterator[np.ndarray]:
    for file in files:
        try:
            yield from pictures_in(file)
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from error


def _check_size(patterns: int, trials: int, seed: int) -> None:
    if min(patterns, trials) < 1 or seed < 0:
        raise InputError("Patterns and trials must be 1 or more, and the seed 0 or more.")
    if patterns * trials > MAX_PAIRS:
        raise InputError(f"That is {patterns * trials:,} pairs. The most is {MAX_PAIRS:,}.")


def create_dataset(
    setup: SetupRow,
    name: str,
    owner: User | None,
    *,
    pictures: Sequence[NamedFile] = (),
    generators: Sequence[str] = (),
    patterns: int | None = None,
    trials: int = 1,
    seed: int = 0,
) -> Dataset:
    """Queue it. With neither pictures nor generators, it uses every generator."""
    if pictures and generators:
        raise InputError("A dataset comes from pictures or from generators, not both.")
    _check_size(1 if patterns is None else patterns, trials, seed)
    with _draft(setup, name) as draft:
        with places.importing() if pictures else nullcontext():
            count = recipes.store_pictures(draft, _pictures(pictures), setup.spec.led_count)
        used = () if pictures else tuple(dict.fromkeys(generators or GENERATORS))
        recipe = recipes.Recipe(patterns or count or DEFAULT_PATTERNS, trials, seed, used, count)
        _check_size(recipe.patterns, trials, seed)
        origin = Origin.PICTURES if pictures else Origin.GENERATORS
        fields = {"pairs": recipe.pairs, "origin": origin, "recipe": asdict(recipe)}
        return _keep(draft, Dataset(setup=setup, name=name, owner=owner, **fields))


def import_dataset(
    setup: SetupRow,
    name: str,
    owner: User | None,
    arrays: Sequence[imports.Loader],
    axes: str = imports.AXES[0],
    progress: Callable[[float], None] = lambda _: None,
    notes: Sequence[str] = (),
    gain: float = 1,
) -> Dataset:
    """`arrays` are the stimuli and the activity."""
    with _draft(setup, name) as draft:
        with places.importing():
            pairs, done = imports.import_pairs(
                draft, arrays[0], arrays[1], axes, progress, setup.spec.max_rate_hz, gain
            )
        fields = {"pairs": pairs, "origin": Origin.IMPORTED, "notes": [*notes, *done]}
        return _keep(draft, Dataset(setup=setup, name=name, owner=owner, **fields))


def import_files(
    setup: SetupRow,
    name: str,
    owner: User | None,
    given: Mapping[str, Any],
    progress: Callable[[float], None] = lambda _: None,
) -> Dataset:
    """`given` has the fields of the API, with its files as `NamedFile`."""
    check_free(setup, name)
    with incoming() as unpacked:
        with places.importing():
            stimuli, activity = (
                read_series(given[part], part, given.get(f"{part}_variable"), unpacked)
                for part in ("stimuli", "activity")
            )
            gain = gain_to_hz(activity, given.get("units"), given.get("peak_rate_hz"))
        notes = [*stimuli.notes, *activity.notes]
        notes += [f"The activity was multiplied by {gain:.4g}, to give Hz."] * (gain != 1)
        sources = [stimuli.source, activity.source]
        return import_dataset(setup, name, owner, sources, given["axes"], progress, notes, gain)


def statistics_of(dataset: Dataset) -> dict[str, Any]:
    resuming.require_done(dataset)
    return _statistics(dataset)


def _statistics(dataset: Dataset) -> dict[str, Any]:
    if dataset.statistics is None:
        folder, hz_per_spike = dataset.whole_folder(), 1000 / dataset.setup.spec.trial_ms
        with places.importing():
            dataset.statistics = describe(folder, hz_per_spike)
        dataset.save(update_fields=["statistics"])
    # PostgreSQL does not keep the order of keys.
    splits = sorted(dataset.statistics["splits"].items(), key=lambda item: Split[item[0].upper()])
    return {**dataset.statistics, "splits": dict(splits)}


def generate_job(lease: Lease) -> None:
    dataset = Dataset.objects.get(job=lease.job_id)
    ensure_built(dataset.setup, lambda stage, _: lease.report(stage, 0))
    with home.lock(settings.HOME, f"dataset-{dataset.pk}"):
        recipes.generate(
            dataset.folder,
            recipes.Recipe(**dataset.recipe),
            runtime.engine(dataset.setup, in_bulk=True),
            partial(lease.checkpoint, "Simulating"),
            lease.check,
        )
    _statistics(dataset)
