"""Our prosthesis in Mozaik's terms.

Mozaik's array has an LED on its centre and a side of a multiple of four spacings. Axis 0 of its
images runs along +x and axis 1 along +y. A cell beyond it is lit like its border.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from simulation.engines.registry import ENGINES
from simulation.errors import InputError
from simulation.prosthesis.conventions import emitters_per_led, tile_gain
from simulation.prosthesis.optics import DEPTH_STEP_UM
from simulation.prosthesis.spread import LightTable
from simulation.setups import Setup

#: Mozaik's table has no axes of its own. It is taken to span these.
_DEEPEST_UM, _WIDEST_UM = 1080.0, 299.7 * math.sqrt(2)
_RADII = 6 * 707 + 1  # a tenth of a µm apart, and on every radius of the published table


def light_from_mozaik(table: np.ndarray) -> LightTable:
    depths, radii = table.shape
    return LightTable(table, np.linspace(0, _DEEPEST_UM, depths), np.linspace(0, _WIDEST_UM, radii))


def light_for_mozaik(light: LightTable) -> np.ndarray:
    if light.table[:, light.radius_um > _WIDEST_UM + 0.1].any():
        raise InputError(
            f"Mozaik's light reaches {_WIDEST_UM:.0f} µm, and this setup's goes further."
        )
    depths_um = np.arange(0, _DEEPEST_UM + 1, DEPTH_STEP_UM).clip(*light.depth_um[[0, -1]])
    return np.array([light.at(depth, np.linspace(0, _WIDEST_UM, _RADII)) for depth in depths_um])


def picture_of(image: np.ndarray) -> np.ndarray:
    return image.T[::-1]


@dataclass(frozen=True)
class MozaikArray:
    setup: Setup
    per_led: int
    #: LEDs from the centre to the border. The margin is dark, and wider than light reaches.
    half: int
    intensity: float

    @classmethod
    def of(cls, setup: Setup) -> Self:
        ENGINES["mozaik"].require(spec := setup.spec)
        per_led = emitters_per_led(spec.leds, spec.emitter)
        spacing_um = spec.led_pitch_um / per_led
        if (8 * spacing_um) % 1:
            raise InputError(
                f"Mozaik cannot lay out emitters {spacing_um:g} µm apart. It takes multiples of "
                "1/8."
            )
        half = 2 * math.ceil((spec.led_count * per_led / 2 + _WIDEST_UM / spacing_um + 1) / 2)
        gain = (
            tile_gain(setup.prosthesis.spread, spec.leds, setup.lit_positions_um)
            if spec.emitter == "tile"
            else 1
        )
        return cls(setup, per_led, half, spec.max_intensity * gain)

    @property
    def _count(self) -> int:
        return self.setup.spec.led_count * self.per_led

    @property
    def spacing_um(self) -> float:
        return self.setup.spec.led_pitch_um / self.per_led

    @property
    def shift_um(self) -> float:
        """Add it to a cell's x and y, and the cell lies under Mozaik's array as under ours."""
        return 0 if self._count % 2 else -self.spacing_um / 2

    def image(self, pattern: np.ndarray) -> np.ndarray:
        emitters = np.kron(pattern, np.ones((self.per_led, self.per_led)))[::-1].T
        before = self.half - self._count // 2
        return np.pad(emitters, (before, 2 * self.half + 1 - before - self._count))

    def parameters(self) -> dict[str, Any]:
        """`stimulator_array_parameters`, less the light table."""
        return {
            "size": 2 * self.half * self.spacing_um,
            "spacing": self.spacing_um,
            "update_interval": 1.0,
            "depth_sampling_step": DEPTH_STEP_UM,
        }

    def signal(self) -> dict[str, Any]:
        spec = self.setup.spec
        return {
            "intensity": self.intensity,
            "duration": spec.trial_ms,
            "onset_time": spec.light_on_ms,
            "offset_time": spec.light_off_ms,
        }
