"""Which trials an experiment runs: its own, and those of the controls that depend on the target."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from backend.decoders import loaded
from backend.experiments.awaiting import await_decoder
from backend.experiments.models import DECODED, Entry, Experiment
from backend.setups import runtime
from decoder.kinds import ANTOLIK, PROPORTIONAL
from decoder.limits import Limits
from simulation.light import Light
from simulation.trials import Trial
from simulation.vision.films import Film, Grating

if TYPE_CHECKING:
    from decoder.antolik import Antolik

REPLAY, VISION = "replay", "vision"
#: Those that `Reference` stores come last.
CONDITIONS = (
    *(DECODED, PROPORTIONAL.name, ANTOLIK.name, REPLAY, VISION),
    *("darkness", "uniform", "unrelated"),
)


@dataclass(frozen=True, eq=False)
class Take:
    """The trials that become one result."""

    entry: Entry
    condition: str
    light: Light
    numbers: range

    @property
    def key(self) -> tuple[int, str, int]:
        return self.entry.pk, self.condition, self.numbers.start

    def _film(self) -> Film | None:
        scene = (
            self.entry.target.scene() if self.condition == VISION and self.entry.target else None
        )
        return None if scene is None else runtime.eye(self.entry.experiment.setup).film_of(scene)

    def trials(self, seed: int) -> Iterator[Trial]:
        film = self._film()
        return (Trial(self.light, seed, number, "verification", film) for number in self.numbers)


def control_takes(experiment: Experiment, entry: Entry, limits: Limits) -> Iterator[Take]:
    assert entry.target
    setup, target = experiment.setup, entry.target
    target_hz, flash = target.array("rates_hz"), runtime.model(setup).flash
    proportional = loaded.decoder(await_decoder(setup, PROPORTIONAL.name))
    patterns = {PROPORTIONAL.name: proportional.decode(target_hz, limits)}
    if target.has_pattern and target.setup == setup:  # it fits no other's LEDs
        patterns[REPLAY] = target.array("pattern")
    # An imported cortex has no eye, though a bundle can bring it a target that was seen.
    if not setup.mozaik_model and (scene := target.scene()) is not None:
        patterns[VISION] = np.zeros(setup.spec.leds.shape)
        if isinstance(scene, Grating):
            antolik = cast("Antolik", loaded.decoder(await_decoder(setup, ANTOLIK.name)))
            patterns[ANTOLIK.name] = antolik.for_grating(scene.orientation_deg, target_hz, limits)
    for condition, pattern in patterns.items():
        yield Take(entry, condition, flash(pattern), range(experiment.trials))
