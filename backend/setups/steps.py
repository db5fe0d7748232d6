"""The work of each step of a setup's preparation. Heavy imports wait until they are needed."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from django.db import transaction

from backend.setups import runtime
from backend.setups.models import Dataset, Setup
from backend.setups.publishing import publish
from backend.targets.models import Target
from decoder.controls import Reference
from decoder.presets import PRESETS
from decoder.proportional import Proportional
from decoder.schedule import Level, Round
from learning import datasets, files
from simulation import setups, storage
from simulation.prosthesis.light import LightTable

if TYPE_CHECKING:
    from decoder.fitting import Course
    from decoder.optimised import Optimised
    from simulation.samples import Sample

Progress = Callable[[float], None]
_FITTING_TARGETS = 12


def built(setup: Setup) -> setups.Setup:
    light = LightTable(**storage.load_arrays(setup.light_path)) if setup.has_own_light else None
    return setups.Setup.build(setup.spec, light)


def build(setup: Setup, progress: Progress) -> None:
    storage.discard_drafts(setup.folder)
    if not setup.model_folder.exists():
        built(setup).save(setup.model_folder)
    setup.fingerprint = setups.Setup.open(setup.model_folder).fingerprint
    setup.save(update_fields=["fingerprint"])


def computed_samples(setup: Setup) -> list[Sample]:
    from simulation.samples import samples, seen_samples

    computed = list(samples(runtime.engine(setup)))
    return computed if setup.mozaik_model else [*computed, *seen_samples(runtime.eye(setup))]


def add_samples(setup: Setup, progress: Progress) -> None:
    computed = computed_samples(setup)
    with transaction.atomic():
        for name, rates_hz, pattern in computed:
            Target.store(
                setup, name, rates_hz, pattern, kind="mean" if pattern is None else "trial"
            )
        setup.has_samples = True
        setup.save(update_fields=["has_samples"])


def simulate_reference(setup: Setup, progress: Progress) -> None:
    Reference.simulate(runtime.engine(setup), seed=0, progress=progress).save(setup.reference_path)
    setup.has_reference = True
    setup.save(update_fields=["has_reference"])


def fit_proportional(setup: Setup, progress: Progress) -> None:
    targets_hz = runtime.reference(setup).pictures_hz[:_FITTING_TARGETS]
    fitted = Proportional.fit(runtime.engine(setup), targets_hz, seed=0, progress=progress)
    publish(setup, fitted.kind, fitted.kind, fitted.contents())


def dataset_name(round_: Round) -> str:
    return f"calibration-{round_.number + 1}"


def checkpoint(setup: Setup, number: int) -> Path:
    return setup.folder / "checkpoints" / f"round-{number + 1}.safetensors"


def _previous(setup: Setup, round_: Round) -> Optimised | None:
    from decoder.optimised import Optimised

    return (
        Optimised.open(checkpoint(setup, round_.number - 1), runtime.model(setup))
        if round_.number
        else None
    )


def has_round(setup: Setup, round_: Round) -> bool:
    dataset = setup.datasets.filter(name=dataset_name(round_)).first()
    return bool(dataset and not any(datasets.missing(dataset.folder, dataset.pairs)))


def simulate_round(setup: Setup, round_: Round, progress: Progress) -> None:
    from decoder import rounds

    make_chunk = partial(
        rounds.simulate_chunk, runtime.engine(setup), round_, _previous(setup, round_)
    )
    name = dataset_name(round_)
    dataset = setup.datasets.filter(name=name).first() or Dataset(
        setup=setup, name=name, pairs=round_.chunks * datasets.CHUNK
    )
    datasets.fill(dataset.folder, dataset.pairs, make_chunk, progress)
    dataset.save()


def _calibration(setup: Setup, rounds: tuple[Round, ...]) -> list[Dataset]:
    return [setup.datasets.get(name=dataset_name(round_)) for round_ in rounds]


def _course(
    setup: Setup, kind: str, rounds: tuple[Round, ...], epochs: int, progress: Progress
) -> Course:
    from decoder.fitting import Course

    return Course(
        [dataset.whole_folder() for dataset in _calibration(setup, rounds)],
        replace(PRESETS[kind], epochs=epochs, seed=rounds[-1].number),
        setup.folder / "checkpoints" / f"{kind}-{len(rounds)}",
        lambda done, _: progress(done),
    )


def train_round(setup: Setup, level: Level, round_: Round, progress: Progress) -> None:
    rounds = level.rounds[: round_.number + 1]
    course = _course(setup, "optimised", rounds, round_.epochs, progress)
    warm_start = runtime.instant(setup.find_decoder("instant"))
    contents, _ = course.optimised(runtime.model(setup), _previous(setup, round_), warm_start)
    files.write(checkpoint(setup, round_.number), "optimised", setup.fingerprint, contents, {})
    if rounds == level.rounds:
        name, used = f"optimised-{level.name}", _calibration(setup, rounds)
        publish(setup, name, "optimised", contents, used, training=asdict(course.settings))
    shutil.rmtree(course.folder, ignore_errors=True)


def train_instant(setup: Setup, level: Level, progress: Progress) -> None:
    teacher = setup.decoders.get(name=f"optimised-{level.name}")
    course = _course(setup, "instant", level.rounds, level.instant_epochs, progress)
    contents, _ = course.instant(runtime.optimised(teacher))
    name, used = f"instant-{level.name}", _calibration(setup, level.rounds)
    publish(
        setup,
        name,
        "instant",
        contents,
        used,
        training=asdict(course.settings),
        partner=teacher.name,
    )
    shutil.rmtree(course.folder, ignore_errors=True)
