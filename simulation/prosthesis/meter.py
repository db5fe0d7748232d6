"""What a light costs: drive, flux, power, heat and warming."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import batched
from typing import TYPE_CHECKING, Any

import numpy as np

from simulation.light import DARK, Light
from simulation.prosthesis import heat
from simulation.prosthesis.conventions import ConventionalOptics
from simulation.prosthesis.device import optics_of, positions_um
from simulation.prosthesis.spread import EMITTER_UM, LightTable, irradiance_mw_per_mm2
from simulation.spec import MAPPED, SetupSpec

if TYPE_CHECKING:
    from simulation.setups import Setup

_FRAMES_AT_ONCE = 32


class Meter:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._spec = setup, setup.spec
        #: The side of what shines, and so gives off heat.
        self.face_um = EMITTER_UM if setup.spec.emitter == "point" else setup.spec.led_face_um

    @cached_property
    def led_mw(self) -> np.ndarray:
        """What one LED of each colour emits at full drive."""
        spec, prosthesis = self._spec, self._setup.prosthesis
        areas_um2 = [self.face_um**2] * len(spec.opsins)
        tables = prosthesis.spread, *map(LightTable.of_colour, spec.wavelengths_nm[1:])
        for colour, (optics, table) in enumerate(zip(prosthesis.optics, tables, strict=True)):
            if isinstance(optics, ConventionalOptics):
                areas_um2[colour] = optics.shining_um2(table, spec, self._setup.lit_positions_um)
        irradiances = np.array([colour.irradiance_mw_per_mm2 for colour in spec.colours])
        return np.asarray(irradiances * areas_um2 * 1e-6)

    @property
    def led_heat_mw(self) -> np.ndarray:
        return np.asarray(self.led_mw / self._spec.efficiency)

    def held_warming_c(self, patterns: np.ndarray) -> np.ndarray:
        """Under each LED, for one or more patterns of the first colour, each held for good."""
        heat_mw = np.float32(self.led_heat_mw[0]) * patterns.astype(np.float32)
        return heat.held_warming_c(heat_mw, self._spec.leds, self.face_um)

    def warming_c(self, light: Light) -> np.ndarray:
        """The highest under each LED, if the light ran on for good. A flash counts as held."""
        leds, heat_mw = self._spec.leds, self.led_heat_mw[: light.drives.shape[1]]
        if light.is_flash(self._spec) or np.all(light.frames == 0):
            held_mw = np.tensordot(heat_mw, light.drives[0], 1).astype(np.float32)
            return heat.held_warming_c(held_mw, leds, self.face_um).clip(0)
        return heat.film_warming_c(light, heat_mw, leds, self.face_um).clip(0)

    def power_and_map(self, light: Light) -> tuple[dict[str, float], np.ndarray]:
        """Power and heat are means over the time that the LEDs are on. The map is `warming_c`."""
        drives = light.drives.sum((2, 3), dtype=float)[light.frames[light.frames != DARK]].mean(0)
        emitted_mw = float(drives @ self.led_mw[: len(drives)])
        power = {"emitted_mw": emitted_mw, "heat_mw": emitted_mw / self._spec.efficiency}
        return power | {"warming_c": float((map_c := self.warming_c(light)).max())}, map_c

    def power(self, light: Light) -> dict[str, float]:
        return self.power_and_map(light)[0]

    @cached_property
    def _cells(self) -> np.ndarray:
        """Those of the populations with the opsin that lie within the map, or all if none does."""
        cortex, is_lit = self._setup.cortex, ~np.isnan(self._setup.lit_positions_um[2])
        within = is_lit & (self._spec.grid.bin_of(cortex.x_um, cortex.y_um)[: len(is_lit)] >= 0)
        return np.flatnonzero(within if within.any() else is_lit)

    def light_used(self, light: Light) -> dict[str, float]:
        """Means are over the time that the LEDs are on. Colours add up, but for peak drive."""
        lit_ms = np.bincount(light.frames[light.frames != DARK], minlength=len(light.drives))
        per_flux = np.array([irradiance_mw_per_mm2(1, nm) for nm in self._spec.wavelengths_nm])
        means, peaks = np.zeros(3), np.zeros(2)
        for frames in map(list, batched(np.flatnonzero(lit_ms), _FRAMES_AT_ONCE, strict=False)):
            drives = light.drives[frames]
            fluxes = self._setup.prosthesis.fluxes(drives)[..., self._cells].astype(float)
            flux = fluxes.mean(2)
            each = drives.mean((2, 3), float).sum(1), flux.sum(0), per_flux[: len(flux)] @ flux
            means += np.array(each) @ (lit_ms[frames] / lit_ms.sum())
            peaks = np.maximum(peaks, [drives.max(), fluxes.sum(0).max()])
        return {
            "mean_drive": float(means[0]),
            "peak_drive": float(peaks[0]),
            "mean_flux_photons_per_s_cm2": float(means[1]),
            "peak_flux_photons_per_s_cm2": float(peaks[1]),
            "mean_irradiance_mw_per_mm2": float(means[2]),
            **self.power(light),
        }

    def report(self, pattern: np.ndarray) -> dict[str, Any]:
        """What a pattern costs if it is held, and the flux at each L23E cell.

        If the pattern has an axis of colours, so has the flux.
        """
        light, spec = Light.held(pattern, self._spec), self._spec
        cortex, prosthesis = self._setup.cortex, self._setup.prosthesis
        if MAPPED not in spec.opsin_populations:
            optics = optics_of(spec, prosthesis.spread, positions_um(cortex, spec, (MAPPED,)))
            prosthesis = replace(prosthesis, optics=optics)
        cells = cortex.cells[MAPPED]
        flux = prosthesis.fluxes(light.drives)[:, 0, cells].astype(float)
        power, warming_map_c = self.power_and_map(light)
        return {
            **power,
            "warming_map_c": warming_map_c,
            "flux": flux if np.ndim(pattern) == 3 else flux[0],
            **{name: getattr(cortex, name)[cells] for name in ("x_um", "y_um", "depth_um")},
            "convention": spec.convention,
        }


def power_in_words(power: Mapping[str, Any], spec: SetupSpec) -> str:
    over = f", over the limit of {spec.max_warming_c:g} °C" if spec.overheats(power) else ""
    return (
        f"Under {spec.convention}, it emits {power['emitted_mw']:.3g} mW, gives off "
        f"{power['heat_mw']:.3g} mW of heat, and would warm the cortex by {power['warming_c']:.2f} "
        f"°C if it went on for good{over}."
    )
