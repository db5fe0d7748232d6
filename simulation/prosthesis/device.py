"""An LED array on one cortex."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from simulation.cortex.model import Cortex
from simulation.light import DARK, Light
from simulation.prosthesis.flash_response import flash_response_pa
from simulation.prosthesis.optics import flux_matrix
from simulation.prosthesis.spread import LightTable, irradiance_mw_per_mm2
from simulation.spec import SetupSpec


def lit_positions_um(cortex: Cortex, spec: SetupSpec) -> np.ndarray:
    """The x, y and depth of the leading cells. Those without the opsin have a depth of NaN."""
    lit = [cortex.cells[name] for name in spec.opsin_populations]
    depth_um = np.full(cortex.cell_count, np.nan)
    for cells in lit:
        depth_um[cells] = cortex.depth_um[cells]
    return np.stack([cortex.x_um, cortex.y_um, depth_um])[:, : max(c.stop for c in lit)]


@dataclass(frozen=True, eq=False)
class Prosthesis:
    """It reaches the leading cells: those up to the last one with the opsin."""

    spread: LightTable
    #: Photons/s/cm² per unit of drive, shaped (cell, LED).
    optics: csr_array
    #: See `flash_response`.
    flash_response_pa: np.ndarray

    @classmethod
    def on(cls, cortex: Cortex, spec: SetupSpec, spread: LightTable) -> Self:
        optics = flux_matrix(spread, spec.leds, spec.emitter, lit_positions_um(cortex, spec))
        optics.data *= spec.max_intensity
        response_pa = flash_response_pa(spec.trial_ms, spec.light_on_ms, spec.light_off_ms)
        return cls(spread, optics, response_pa)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            **{f"light_{name}": array for name, array in vars(self.spread).items()},
            **{f"optics_{n}": getattr(self.optics, n) for n in ("data", "indices", "indptr")},
            "opsin_table": self.flash_response_pa,
        }

    @classmethod
    def restore(cls, spec: SetupSpec, arrays: dict[str, np.ndarray]) -> Self:
        spread = LightTable(*(arrays[f"light_{n}"] for n in ("table", "depth_um", "radius_um")))
        parts = (arrays["optics_data"], arrays["optics_indices"], arrays["optics_indptr"])
        optics = csr_array(parts, shape=(len(parts[2]) - 1, spec.led_count**2))
        return cls(spread, optics, arrays["opsin_table"])

    @property
    def cell_count(self) -> int:
        return int(self.optics.shape[0])

    def flux(self, pattern: np.ndarray) -> np.ndarray:
        """Photons/s/cm² at each cell, while the light is on."""
        return np.asarray(self.optics @ pattern.astype(np.float32).ravel())

    def light_used(self, light: Light, cells: np.ndarray) -> dict[str, float]:
        """Drive at the LEDs, and flux at those cells. Means are over the time that it is on."""
        lit_ms = np.bincount(light.frames[light.frames != DARK], minlength=len(light.drives))
        shown = np.flatnonzero(lit_ms)

        def facts() -> Iterator[tuple[float, float, float, float]]:
            for (pattern,) in (light.drives[frame] for frame in shown):
                flux = self.flux(pattern)[cells].astype(float)
                yield pattern.mean(dtype=float), flux.mean(), pattern.max(), flux.max()

        table = np.array(list(facts()), float)
        drive, flux = (lit_ms[shown] / lit_ms.sum() @ table[:, :2]).tolist()
        peak_drive, peak_flux = table[:, 2:].max(0).tolist()
        return {
            "mean_drive": drive,
            "peak_drive": peak_drive,
            "mean_flux_photons_per_s_cm2": flux,
            "peak_flux_photons_per_s_cm2": peak_flux,
            "mean_irradiance_mw_per_mm2": irradiance_mw_per_mm2(flux),
        }
