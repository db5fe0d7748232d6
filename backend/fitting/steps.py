"""The work of each step of a setup's preparation. Heavy imports wait until they are needed."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from django.db import transaction

from backend.datasets.models import Dataset
from backend.decoders import loaded
from backend.decoders.names import find_decoder
from backend.decoders.publishing import publish
from backend.setups import runtime
from backend.setups.models import SetupRow
from backend.targets.models import Target
from decoder.controls import Reference
from decoder.kinds import INSTANT, KINDS, OPTIMISED
from decoder.proportional import Proportional
from decoder.schedule import Level, Round
from decoder.target_kinds import TargetKind
from learning import datasets, files

if TYPE_CHECKING:
    from decoder.fitting import Course
    from decoder.optimised import Optimised
    from simulation.samples import Sample

Progress = Callable[[float], None]
_FITTING_TARGETS = 12


def computed_samples(setup: SetupRow) -> list[Sample]:
    from simulation.samples import samples, seen_samples

    computed = list(samples(runtime.engine(setup)))
    return computed if setup.mozaik_model else [*computed, *seen_samples(runtime.eye(setup))]


def add_samples(setup: SetupRow, progress: Progress) -> None:
    computed = computed_samples(setup)
    with transaction.atomic():
        for name, rates_hz, pattern, seen in computed:
            kind: TargetKind = "mean" if pattern is None else "trial"
            Target.store(setup, name, rates_hz, pattern, kind=kind, seen=seen)
        setup.has_samples = True
        setup.save(update_fields=["has_samples"])


def simulate_reference(setup: SetupRow, progress: Progress) -> None:
    Reference.simulate(runtime.engine(setup), seed=0, progress=progress).save(setup.reference_path)
    setup.has_reference = True
    setup.save(update_fields=["has_reference"])


def fit_proportional(setup: SetupRow, progress: Progress) -> None:
    targets_hz = runtime.reference(setup).pictures_hz[:_FITTING_TARGETS]
    fitted = Proportional.fit(runtime.engine(setup), targets_hz, seed=0, progress=progress)
    publish(setup, fitted.kind, fitted.kind, fitted.contents())


def fit_antolik(setup: SetupRow, progress: Progress) -> None:
    from decoder.antolik import Antolik

    fitted = Antolik.fit(runtime.engine(setup), seed=0, progress=progress)
    publish(setup, fitted.kind, fitted.kind, fitted.contents())


def dataset_name(round_: Round) -> str:
    return f"calibration-{round_.number + 1}"


def checkpoint(setup: SetupRow, number: int) -> Path:
    return setup.folder / "checkpoints" / f"round-{number + 1}.safetensors"


def _previous(setup: SetupRow, round_: Round) -> Optimised | None:
    from decoder.optimised import Optimised

    return (
        Optimised.open(checkpoint(setup, round_.number - 1), runtime.model(setup))
        if round_.number
        else None
    )


def has_round(setup: SetupRow, round_: Round) -> bool:
    dataset = setup.datasets.filter(name=dataset_name(round_)).first()
    return bool(dataset and not any(datasets.missing(dataset.folder, dataset.pairs)))


def simulate_round(setup: SetupRow, round_: Round, progress: Progress) -> None:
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


def _calibration(setup: SetupRow, rounds: tuple[Round, ...]) -> list[Dataset]:
    return [setup.datasets.get(name=dataset_name(round_)) for round_ in rounds]


def _course(
    setup: SetupRow, kind: str, rounds: tuple[Round, ...], epochs: int, progress: Progress
) -> Course:
    from decoder.fitting import Course

    return Course(
        [dataset.whole_folder() for dataset in _calibration(setup, rounds)],
        replace(KINDS[kind].preset, epochs=epochs, seed=rounds[-1].number),
        setup.folder / "checkpoints" / f"{kind}-{len(rounds)}",
        lambda done, _: progress(done),
    )


def train_round(setup: SetupRow, level: Level, round_: Round, progress: Progress) -> None:
    rounds = level.rounds[: round_.number + 1]
    course = _course(setup, OPTIMISED.name, rounds, round_.epochs, progress)
    warm_start = loaded.instant(find_decoder(setup, OPTIMISED.partner))
    contents, _ = course.optimised(runtime.model(setup), _previous(setup, round_), warm_start)
    files.write(checkpoint(setup, round_.number), OPTIMISED.name, setup.fingerprint, contents, {})
    if rounds == level.rounds:
        name, used = OPTIMISED.name_at(level), _calibration(setup, rounds)
        publish(setup, name, OPTIMISED.name, contents, used, training=asdict(course.settings))
    shutil.rmtree(course.folder, ignore_errors=True)


def train_instant(setup: SetupRow, level: Level, progress: Progress) -> None:
    teacher = setup.decoders.get(name=OPTIMISED.name_at(level))
    course = _course(setup, INSTANT.name, level.rounds, level.instant_epochs, progress)
    contents, _ = course.instant(loaded.optimised(teacher))
    name, used = INSTANT.name_at(level), _calibration(setup, level.rounds)
    publish(
        setup,
        name,
        INSTANT.name,
        contents,
        used,
        training=asdict(course.settings),
        partner=teacher.name,
    )
    shutil.rmtree(course.folder, ignore_errors=True)
