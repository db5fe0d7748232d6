"""The job that checks an experiment's patterns in an engine. It resumes where it stopped."""

from collections.abc import Generator
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np

from backend.experiments.awaiting import await_decoder, await_setup
from backend.experiments.films import shown_edges
from backend.experiments.limits import for_target, unpack
from backend.experiments.models import DECODED, Entry, Experiment, Pattern, Result
from backend.experiments.patterns import patterns_for
from backend.experiments.playing import whole_trials
from backend.experiments.rescoring import leading
from backend.experiments.scoreboard import Scoreboard
from backend.experiments.takes import VISION, Take, control_takes
from backend.jobs.lease import Lease
from backend.setups import runtime
from backend.storage.files import new_file
from decoder.target_kinds import scale_of
from simulation import storage
from simulation.engines.registry import DEFAULT_ENGINE, ENGINES
from simulation.frames import count_frames
from simulation.light import Light
from simulation.trials import Spikes


class _Verification:
    def __init__(self, experiment: Experiment, lease: Lease) -> None:
        self.experiment, self.lease, self.setup = experiment, lease, experiment.setup
        self.model = runtime.model(self.setup)
        self.entries = list(experiment.entries.select_related("target__setup", "pattern"))
        #: One for each entry, or none at all.
        self.targets = [entry.target for entry in self.entries if entry.target]
        limits = unpack(experiment.limits, self.setup.spec)
        self.limits = [for_target(limits, target) for target in self.targets]
        regions = [own.bins(self.setup.spec) for own in self.limits]
        self.board = Scoreboard(self.setup, self.targets, regions) if self.targets else None
        self.stored: set[tuple[int, str, int]] = set()
        self.progress = 0.0

    def decode(self) -> list[Light]:
        """An experiment that resumes, or that runs another again, has its patterns already."""
        experiment = self.experiment
        if not all(entry.pattern for entry in self.entries):
            decoder = experiment.decoder or await_decoder(self.setup, experiment.decoder_kind)
            patterns = patterns_for(
                self.targets,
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
        return [self._shown(entry.pattern) for entry in self.entries if entry.pattern]

    def _shown(self, pattern: Pattern) -> Light:
        """A member's own light may come before its cortex, and an old pattern lacks its heat."""
        light = pattern.shown(self.setup.spec)
        if "warming_c" not in pattern.light:
            pattern.light = self.model.light_used(light)
            pattern.save(update_fields=["light"])
        return light

    def _score(
        self, entry: Entry, condition: str, engine: str, arrays: dict[str, np.ndarray]
    ) -> dict[str, Any]:
        if self.board is None or entry.pattern is None:
            return {}
        used = entry.pattern.light
        if condition != DECODED:
            used = self.model.light_used(self.model.flash(arrays["pattern"]))
        return self.board.add(entry.index, condition, engine, used, arrays["rates_hz"])

    def recall(self) -> None:
        """Count what an earlier attempt stored. What is damaged is simulated again."""
        entries = {entry.pk: entry for entry in self.entries}
        for result in Result.objects.filter(entry__experiment=self.experiment).order_by("pk"):
            if (arrays := result.salvage()) is None:
                result.delete()
                storage.remove(result.path)
                continue
            self._score(entries[result.entry_id], result.condition, result.engine, arrays)
            self.stored.add((result.entry_id, result.condition, result.number))

    def plan(self, lights: list[Light]) -> list[Take]:
        takes = [
            Take(entry, DECODED, lights[entry.index], range(number, number + 1))
            for entry in self.entries
            for number in range(self.experiment.trials)
        ]
        if self.board and self.experiment.controls:
            for entry, limits in zip(self.entries, self.limits, strict=True):
                takes += control_takes(self.experiment, entry, limits)
        return takes

    def store(self, take: Take, engine: str, stage: str, **arrays: Any) -> None:
        if take.condition != DECODED:
            arrays["pattern"] = take.light.pattern
        scored = self._score(take.entry, take.condition, engine, arrays)
        folder = f"experiments/{self.experiment.pk}"
        summary = self.board and leading(self.board.summary(), self.experiment)
        with new_file(folder, **arrays) as file, self.lease.committing(stage, self.progress):
            Result.objects.create(
                entry=take.entry,
                condition=take.condition,
                number=take.numbers.start,
                engine=engine,
                file=file,
                **scored,
            )
            Experiment.objects.filter(pk=self.experiment.pk).update(scores=summary)
        self.stored.add(take.key)

    def _run(self, takes: list[Take], name: str, done: int, total: int) -> Generator[Spikes]:
        experiment, in_bulk = self.experiment, self.experiment.job.lane != "verification"
        trials = (trial for take in takes for trial in take.trials(experiment.seed))
        engine = runtime.engine(self.setup, name, in_bulk=in_bulk)
        engine = engine.logging_to(experiment.log_path)
        if (edges := self._film_edges()) is None:
            return engine.run(trials, self.lease.check)

        def report(played: float) -> None:
            self.progress = (done + played) / total
            self.lease.report("Playing the light", self.progress)

        return whole_trials(experiment, engine, list(trials), edges, self.lease.check, report)

    def _film_edges(self) -> np.ndarray | None:
        pattern = self.entries[0].pattern
        return shown_edges(self.setup.spec, pattern) if pattern and not pattern.is_flash else None

    def _spike_arrays(self, spikes: Spikes) -> dict[str, np.ndarray]:
        arrays = {"spike_cell": spikes.cell, "spike_step": spikes.step}
        if (edges := self._film_edges()) is not None:
            arrays["frame_counts"] = count_frames(self.model, spikes, edges, np.uint32)
        return arrays

    def simulate(self, takes: list[Take]) -> None:
        """Only the default engine is sure to have an eye."""
        total = sum(len(take.numbers) for take in takes)
        for is_seen, engine in ((False, self.experiment.engine), (True, DEFAULT_ENGINE)):
            left = [take for take in takes if take.key not in self.stored]
            if own := [take for take in left if (take.condition == VISION) == is_seen]:
                self._simulate(own, engine, total - sum(len(t.numbers) for t in left), total)

    def _simulate(self, takes: list[Take], engine: str, done: int, total: int) -> None:
        main = len(self.entries) * self.experiment.trials
        with closing(self._run(takes, engine, done, total)) as results:
            for take in takes:
                maps = []
                for spikes in islice(results, len(take.numbers)):
                    maps.append(self.model.activity_map(spikes.cell, take.light.duration_ms))
                    done += 1
                    self.progress = max(done / total, self.progress)
                    stage = f"Trial {done} of {main}" if done <= main else "Simulating the controls"
                extra = self._spike_arrays(spikes) if take.condition == DECODED else {}
                self.store(take, engine, stage, rates_hz=np.array(maps), **extra)
                # A slow engine runs on from trial to trial, so a pause would change its spikes.
                if done < total and not ENGINES[engine].slow:
                    self.lease.checkpoint(stage, self.progress)

    def add_cached_controls(self) -> None:
        """They are flashes, so they say nothing of a film."""
        if self.board is None or not self.experiment.is_flash:
            return
        self.progress, scale = 1.0, scale_of(target.kind for target in self.targets)
        for entry in self.entries:
            target_hz = self.board.targets_hz[entry.index]
            controls = runtime.reference(self.setup).controls(
                target_hz, self.setup.spec.grid, scale, self.board.regions[entry.index]
            )
            for condition, (pattern, evoked_hz) in controls.items():
                take = Take(entry, condition, self.model.flash(pattern), range(len(evoked_hz)))
                if take.key not in self.stored:
                    self.store(take, DEFAULT_ENGINE, "Scoring the controls", rates_hz=evoked_hz)


def verify_job(lease: Lease) -> None:
    await_setup(experiment := Experiment.objects.get(job=lease.job_id), lease)
    lease.report("Opening the setup", 0)
    verification = _Verification(experiment, lease)
    lights = verification.decode()
    verification.recall()
    verification.simulate(verification.plan(lights))
    verification.add_cached_controls()
