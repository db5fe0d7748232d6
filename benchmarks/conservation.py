"""The share of the emitted light that reaches the cells of `implant`, by pitch and size of LED."""

from dataclasses import replace

import numpy as np

from benchmarks.common import print_table
from simulation.cortex.model import Cortex
from simulation.setups import Setup
from simulation.spec import PRESETS, SetupSpec

_SIDE_UM, _PITCHES_UM = 2400, (30, 60, 100, 240)


def share_at_cells(cortex: Cortex, spec: SetupSpec) -> float:
    """The mean irradiance at the map's cells, over that at the surface."""
    setup = Setup.around(cortex, spec)
    used = setup.light_used(setup.flash(np.ones(spec.leds.shape)))
    area_mm2 = (spec.leds.side_um / 1000) ** 2
    return used["mean_irradiance_mw_per_mm2"] * area_mm2 / used["emitted_mw"]


def main() -> None:
    cortex = Setup.build(implant := PRESETS["implant"]).cortex
    arrays = {
        "physical, filled": {},
        "physical, LEDs of 30 µm": {"led_size_um": 30},
        "physical, LEDs of 10 µm": {"led_size_um": 10},
        "physical, blue": {"opsins": ("gtacr2",)},
        "point": {"emitter": "point"},
        "tile": {"emitter": "tile"},
    }
    specs = [replace(implant, led_pitch_um=um, led_count=_SIDE_UM // um) for um in _PITCHES_UM]
    print_table(
        ["Pitch, µm", *map(str, _PITCHES_UM)],
        [
            [name, *(f"{share_at_cells(cortex, replace(spec, **own)):.2f}" for spec in specs)]
            for name, own in arrays.items()
        ],
    )


if __name__ == "__main__":
    main()
