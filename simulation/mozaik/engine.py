"""The Mozaik engine. The network is built once, and runs on from one trial to the next."""

from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simulation.cortex.model import STEPS_PER_MS
from simulation.engines.base import Check, Engine, carry_on
from simulation.engines.network import WARM_UP_MS
from simulation.engines.registry import ENGINES, ONLY_FLASHES
from simulation.errors import EngineError, InputError
from simulation.light import Light
from simulation.memory import reserving
from simulation.mozaik.array import MozaikArray, light_for_mozaik
from simulation.mozaik.models import write_model
from simulation.mozaik.process import Driver
from simulation.parallel import core_count
from simulation.setups import Setup
from simulation.trials import Spikes, Trial

# For one core, from the runs of benchmarks.mozaik_agreement.
_BASE_BYTES, _START_S, _S_PER_CELL_AND_SECOND = 400e6, 10.0, 12e-3
#: Seconds and bytes per synapse, when Mozaik loads ours and when it wires a model's own.
_LOADED, _WIRED = (1e-6, 180), (15e-6, 290)

_TOLERANCE = 0.02
_FAINT_PA = 1.0  # what the error of a fainter current is measured against
_MOST_STRAYS = 0.002  # of the cells: one on the very edge of an LED may be given to its neighbour


class Cost(NamedTuple):
    seconds: float
    memory_bytes: float


class LitTrial(NamedTuple):
    spikes: Spikes
    #: Each cell's peak photocurrent, as Mozaik computed it.
    peaks_pa: np.ndarray


def cost(setup: Setup, trials: int) -> Cost:
    """A rough estimate, for one build of the network and `trials` trials."""
    spec, synapses = setup.spec, len(setup.cortex.slots)
    synapse_s, synapse_bytes = _LOADED if setup.mozaik_model is None else _WIRED
    simulated_s = (WARM_UP_MS + trials * (spec.blank_ms + spec.trial_ms)) / 1000
    return Cost(
        _START_S
        + synapse_s * synapses
        + _S_PER_CELL_AND_SECOND * setup.cortex.cell_count * simulated_s,
        _BASE_BYTES + synapse_bytes * synapses,
    )


class MozaikEngine(Engine):
    def __init__(self, setup: Setup, log: Path | None = None, threads: int | None = None) -> None:
        super().__init__(setup, threads)
        self.log = log
        #: Of Mozaik and what it stands on, once a run has begun.
        self.versions: dict[str, str] = {}

    def logging_to(self, path: Path) -> MozaikEngine:
        return MozaikEngine(self.setup, path, self.threads)

    def _request(self, flashes: list[Light], seed: int, folder: Path) -> dict[str, object]:
        spec, array, counts = self.setup.spec, MozaikArray.of(self.setup), list[int]()
        for _, alike in groupby(flashes, lambda flash: flash.pattern.tobytes()):
            first, *repeats = alike
            np.save(
                folder / f"image-{len(counts)}.npy", array.image(spec.check_patterns(first.pattern))
            )
            counts.append(1 + len(repeats))
        np.save(folder / "light.npy", light_for_mozaik(self.setup.prosthesis.spread))
        model = write_model(self.setup, folder / "model")
        return {
            "task": "verify",
            "model": model,
            "threads": self.threads or core_count(),
            "seed": seed,
            "sheets": list(model["sheets"].values()),
            "lit": [model["sheets"][name] for name in dict.fromkeys(spec.opsin_populations)],
            "blank_ms": spec.blank_ms,
            "warm_up_ms": max(WARM_UP_MS - spec.blank_ms, 50),
            "array": array.parameters(),
            "shift_um": array.shift_um,
            "signal": array.signal(),
            "trials": counts,
        }

    def _check_light(self, flash: Light, peaks_pa: np.ndarray, driver: Driver) -> None:
        """Under other light, Mozaik would be checking some other pattern."""
        ours_pa = self.setup.currents_pa(flash).max(0)
        error = np.abs(peaks_pa[: len(ours_pa)] - ours_pa) / np.maximum(ours_pa, _FAINT_PA)
        driver.note(f"Mozaik's peak photocurrents differ from ours by {error.max():.2%} at most.")
        if (off := error > _TOLERANCE).mean() > _MOST_STRAYS:
            raise EngineError(
                f"This Mozaik's photocurrents are over {_TOLERANCE:.0%} from ours in "
                f"{off.mean():.0%} "
                "of the cells. Its light or opsin is not that of the tested version."
            )

    def outcomes(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[LitTrial]:
        if not (listed := list(trials)):
            return
        ENGINES["mozaik"].require(self.setup.spec)
        flashes = [t.light for t in listed if t.light and t.light.is_flash(self.setup.spec)]
        if len(flashes) < len(listed) or any(trial.film for trial in listed):
            raise InputError(ONLY_FLASHES)
        needed_bytes = cost(self.setup, len(listed)).memory_bytes
        steps, reported = self.setup.spec.trial_ms * STEPS_PER_MS, 0
        with reserving(needed_bytes, "This cortex, in Mozaik,"), Driver(self.log) as driver:
            for message in driver.messages(
                self._request(flashes, listed[0].key, driver.folder), check
            ):
                self.versions = message.get("versions", self.versions)
                if "trial" not in message:
                    continue
                with np.load(path := driver.folder / f"trial-{reported}.npz") as trial:
                    cell, time_ms, peaks_pa = trial["cell"], trial["time_ms"], trial["peaks_pa"]
                path.unlink()
                self._check_light(flashes[reported], peaks_pa, driver)
                step = np.rint(time_ms * STEPS_PER_MS).astype(np.int32) - 1
                order = np.lexsort((cell, step))
                order = order[(step[order] >= 0) & (step[order] < steps)]
                reported += 1
                yield LitTrial(Spikes(cell[order].astype(np.int32), step[order]), peaks_pa)
        if reported < len(listed):
            raise EngineError(f"Mozaik ended after {reported} of {len(listed)} trials.")

    def run(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[Spikes]:
        with closing(self.outcomes(trials, check)) as outcomes:
            yield from (outcome.spikes for outcome in outcomes)
