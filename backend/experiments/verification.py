"""The job that checks an experiment's patterns in an engine. It resumes where it stopped."""

from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from backend.decoders import loaded
from backend.decoders.models import DecoderRow
from backend.decoders.names import find_decoder
from backend.experiments.limits import for_target, unpack
from backend.experiments.models import DECODED, Entry, Experiment, Result
from backend.experiments.patterns import patterns_for
from backend.experiments.rescoring import leading
from backend.experiments.scoreboard import Scoreboard
from backend.jobs.lease import Lease
from backend.jobs.models import Status
from backend.setups import runtime
from backend.setups.models import SetupRow
from backend.storage.files import new_file
from decoder.kinds import PROPORTIONAL
from decoder.target_kinds import scale_of
from simulation import storage
from simulation.engines.registry import DEFAULT_ENGINE, ENGINES
from simulation.errors import EngineError
from simulation.trials import Trial


@dataclass(frozen=True, eq=False)
class _Take:
    """The trials that become one result."""

    entry: Entry
    condition: str
    pattern: np.ndarray
    numbers: range

    @property
    def key(self) -> tuple[int, str, int]:
        return self.entry.pk, self.condition, self.numbers.start


def _await_decoder(setup: SetupRow, kind: str) -> DecoderRow:
    if decoder := find_decoder(setup, kind):
        return decoder
    if setup.job and setup.job.status in (Status.FAILED, Status.CANCELLED):
        reason = setup.job.error or "Its preparation was cancelled: start that again first."
        raise EngineError(f"Setup {setup.name} could not be prepared. {reason}")
    raise runtime.not_ready(setup, f"the {kind} decoder")


class _Verification:
    def __init__(self, experiment: Experiment, lease: Lease) -> None:
        self.experiment, self.lease, self.setup = experiment, lease, experiment.setup
        self.proportional = _await_decoder(self.setup, PROPORTIONAL.name)
        self.entries = list(experiment.entries.select_related("target__setup", "pattern"))
        limits = unpack(experiment.limits, self.setup.spec)
        self.limits = [for_target(limits, entry.target) for entry in self.entries]
        regions = [own.bins(self.setup.spec) for own in self.limits]
        self.board = Scoreboard(self.setup, self.entries, regions)
        self.stored: set[tuple[int, str, int]] = set()
        self.progress = 0.0

    def decode(self) -> list[np.ndarray]:
        """An experiment that resumes, or that runs another again, has its patterns already."""
        experiment = self.experiment
        if not all(entry.pattern for entry in self.entries):
            decoder = experiment.decoder or _await_decoder(self.setup, experiment.decoder_kind)
            patterns = patterns_for(
                [entry.target for entry in self.entries],
                decoder,
                experiment.limits,
                lambda done: self.lease.report(f"Decoding, {done:.0%}", 0),
            )
            with self.lease.committing("Decoding", 0):
                Experiment.objects.filter(pk=experiment.pk).update(decoder=decoder)
                for entry, pattern in zip(self.entries, patterns, strict=True):
                    entry.pattern = pattern
                Entry.objects.bulk_update(self.entries, ["pattern"])
        self.lease.report("Starting the engine", 0)
        return [entry.pattern.array("pattern") for entry in self.entries if entry.pattern]

    def recall(self, patterns: list[np.ndarray]) -> None:
        """Count what an earlier attempt stored. What is damaged is simulated again."""
        earlier = Result.objects.filter(entry__experiment=self.experiment).select_related("entry")
        for result in earlier.order_by("pk"):
            if (arrays := result.salvage()) is None:
                result.delete()
                storage.remove(result.path)
                continue
            index, condition = result.entry.index, result.condition
            pattern = patterns[index] if condition == DECODED else arrays["pattern"]
            self.board.add(index, condition, result.engine, pattern, arrays["rates_hz"])
            self.stored.add((result.entry_id, condition, result.number))

    def plan(self, patterns: list[np.ndarray]) -> list[_Take]:
        numbers = range(self.experiment.trials)
        takes = [
            _Take(entry, DECODED, patterns[entry.index], range(number, number + 1))
            for entry in self.entries
            for number in numbers
        ]
        for entry in self.entries if self.experiment.controls else ():
            target_hz = self.board.targets_hz[entry.index]
            pattern = loaded.decoder(self.proportional).decode(target_hz, self.limits[entry.index])
            takes.append(_Take(entry, PROPORTIONAL.name, pattern, numbers))
            if entry.target.has_pattern:
                takes.append(_Take(entry, "replay", entry.target.array("pattern"), numbers))
        return takes

    def store(self, take: _Take, engine: str, stage: str, **arrays: Any) -> None:
        scored = self.board.add(
            take.entry.index, take.condition, engine, take.pattern, arrays["rates_hz"]
        )
        summary = self.board.summary()
        if take.condition != DECODED:
            arrays["pattern"] = take.pattern
        folder = f"experiments/{self.experiment.pk}"
        with new_file(folder, **arrays) as file, self.lease.committing(stage, self.progress):
            Result.objects.create(
                entry=take.entry,
                condition=take.condition,
                number=take.numbers.start,
                engine=engine,
                file=file,
                **scored,
            )
            Experiment.objects.filter(pk=self.experiment.pk).update(
                scores=leading(summary, self.experiment)
            )

    def simulate(self, takes: list[_Take]) -> None:
        experiment, model = self.experiment, runtime.model(self.setup)
        left = [take for take in takes if take.key not in self.stored]
        total = sum(len(take.numbers) for take in takes)
        done, main = (
            total - sum(len(take.numbers) for take in left),
            len(self.entries) * experiment.trials,
        )
        trials = (
            Trial(model.flash(b.pattern), experiment.seed, number, "verification")
            for b in left
            for number in b.numbers
        )
        in_bulk = experiment.job.lane != "verification"
        engine = runtime.engine(self.setup, experiment.engine, in_bulk=in_bulk)
        engine = engine.logging_to(experiment.log_path)
        with closing(engine.run(trials, check=self.lease.check)) as results:
            for take in left:
                maps = []
                for spikes in islice(results, len(take.numbers)):
                    maps.append(model.activity_map(spikes.cell))
                    done += 1
                    self.progress = done / total
                    stage = f"Trial {done} of {main}" if done <= main else "Simulating the controls"
                extra = {}
                if take.condition == DECODED:
                    extra = {"spike_cell": spikes.cell, "spike_step": spikes.step.astype(np.uint16)}
                self.store(take, experiment.engine, stage, rates_hz=np.array(maps), **extra)
                # A slow engine runs on from trial to trial, so a pause would change its spikes.
                if done < total and not ENGINES[experiment.engine].slow:
                    self.lease.checkpoint(stage, self.progress)

    def add_cached_controls(self) -> None:
        self.progress, scale = 1.0, scale_of(entry.target.kind for entry in self.entries)
        for entry in self.entries:
            target_hz = self.board.targets_hz[entry.index]
            controls = runtime.reference(self.setup).controls(
                target_hz, self.setup.spec.grid, scale, self.board.regions[entry.index]
            )
            for condition, recorded in controls.items():
                take = _Take(entry, condition, recorded.pattern, range(len(recorded.evoked_hz)))
                if take.key not in self.stored:
                    self.store(
                        take, DEFAULT_ENGINE, "Scoring the controls", rates_hz=recorded.evoked_hz
                    )


def verify_job(lease: Lease) -> None:
    verification = _Verification(Experiment.objects.get(job=lease.job_id), lease)
    patterns = verification.decode()
    verification.recall(patterns)
    verification.simulate(verification.plan(patterns))
    verification.add_cached_controls()
