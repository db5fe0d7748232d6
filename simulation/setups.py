"""A setup: a cortex, a prosthesis, the trial's timing and the map's grid."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from simulation import storage
from simulation.cortex.build import build_cortex
from simulation.cortex.model import Cortex
from simulation.errors import DamagedError
from simulation.footprint import build_bytes
from simulation.memory import reserving
from simulation.prosthesis.light import LightTable, irradiance_mw_per_mm2
from simulation.prosthesis.opsin import look_up_currents, table_places, tabulate_currents
from simulation.prosthesis.optics import flux_matrix
from simulation.spec import INTERNEURONS, MAPPED, SetupSpec
from simulation.trials import Spikes


def _lit_positions_um(cortex: Cortex, spec: SetupSpec) -> np.ndarray:
    lit = [cortex.cells[name] for name in spec.opsin_populations]
    depth_um = np.full(cortex.cell_count, np.nan)
    for cells in lit:
        depth_um[cells] = cortex.depth_um[cells]
    return np.stack([cortex.x_um, cortex.y_um, depth_um])[:, : max(c.stop for c in lit)]


@dataclass(frozen=True, eq=False)
class Setup:
    """Immutable. A stored setup holds all its arrays, so it never depends on its seed again."""

    spec: SetupSpec
    cortex: Cortex
    light: LightTable
    #: Photons/s/cm² per unit of pattern, shaped (cell, LED), up to the last cell with the opsin.
    optics: csr_array
    opsin_table: np.ndarray
    #: For a setup imported from Mozaik, the bytes of a ZIP of the model's folder.
    mozaik_model: np.ndarray | None = None

    @classmethod
    def build(cls, spec: SetupSpec, light: LightTable | None = None) -> Self:
        light = light or LightTable.fitted()
        with reserving(build_bytes(spec, light), "This setup"):
            cortex = build_cortex(spec.sheet_um, spec.density_per_mm2, seed=spec.seed)
            return cls.around(cortex, spec, light)

    @classmethod
    def around(cls, cortex: Cortex, spec: SetupSpec, light: LightTable) -> Self:
        """Put the spec's prosthesis on any cortex."""
        optics = flux_matrix(light, spec.leds, spec.emitter, _lit_positions_um(cortex, spec))
        optics.data *= spec.max_intensity
        opsin_table = tabulate_currents(spec.trial_ms, spec.light_on_ms, spec.light_off_ms)
        return cls(spec, cortex, light, optics, opsin_table)

    def _arrays(self) -> dict[str, np.ndarray]:
        return {
            **self.cortex.arrays(),
            **{f"light_{name}": array for name, array in vars(self.light).items()},
            **{
                f"optics_{name}": getattr(self.optics, name)
                for name in ("data", "indices", "indptr")
            },
            "opsin_table": self.opsin_table,
            **({} if self.mozaik_model is None else {"mozaik_model": self.mozaik_model}),
        }

    def save(self, folder: Path) -> None:
        description = {"spec": asdict(self.spec), "fingerprint": self.fingerprint}
        storage.save_folder(folder, {**description, **self.cortex.description()}, self._arrays())

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Memory-map a stored setup, if it is as it was stored."""
        description, arrays = storage.load_folder(folder)
        with storage.reading(folder):
            setup = cls._restore(description, arrays)
            # Without checksums, the fingerprint serves. It takes several times as long.
            if not storage.is_sealed(folder) and setup.fingerprint != description["fingerprint"]:
                raise DamagedError(folder)
        vars(setup)["fingerprint"] = description["fingerprint"]
        return setup

    @classmethod
    def _restore(cls, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        spec = SetupSpec.from_dict(description["spec"])
        light = LightTable(
            arrays["light_table"], arrays["light_depth_um"], arrays["light_radius_um"]
        )
        parts = (arrays["optics_data"], arrays["optics_indices"], arrays["optics_indptr"])
        optics = csr_array(parts, shape=(len(parts[2]) - 1, spec.led_count**2))
        return cls(
            spec,
            Cortex.restore(description, arrays),
            light,
            optics,
            arrays["opsin_table"],
            arrays.get("mozaik_model"),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that the setup holds."""
        digest = hashlib.sha256(json.dumps([asdict(self.spec), self.cortex.description()]).encode())
        for array in self._arrays().values():
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]

    @property
    def lit_positions_um(self) -> np.ndarray:
        """The x, y and depth of the leading cells. Those without the opsin have a depth of NaN."""
        return _lit_positions_um(self.cortex, self.spec)

    @cached_property
    def cell_bins(self) -> np.ndarray:
        """Each cell's flat bin in an activity map, or -1 if the map leaves it out."""
        bins, mapped = np.full(self.cortex.cell_count, -1), self.cortex.cells[MAPPED]
        bins[mapped] = self.spec.grid.bin_of(self.cortex.x_um[mapped], self.cortex.y_um[mapped])
        return bins

    @cached_property
    def mapped_cells(self) -> np.ndarray:
        return np.flatnonzero(self.cell_bins >= 0)

    @cached_property
    def occupied_bins(self) -> np.ndarray:
        """Whether each bin of the map holds a cell."""
        return self.activity_map(self.mapped_cells) > 0

    @cached_property
    def lit_interneurons(self) -> np.ndarray:
        """The inhibitory cells that have the opsin."""
        cells = np.arange(self.cortex.cell_count)
        has_opsin = INTERNEURONS in self.spec.opsin_populations
        return cells[self.cortex.cells[INTERNEURONS] if has_opsin else slice(0)]

    @cached_property
    def _metered_cells(self) -> np.ndarray:
        """The cells with the opsin that lie within the map, or all of them if none does."""
        x_um, y_um, depth_um = self.lit_positions_um
        has_opsin = ~np.isnan(depth_um)
        within = has_opsin & (self.spec.grid.bin_of(x_um, y_um) >= 0)
        return np.flatnonzero(within if within.any() else has_opsin)

    def activity_map(
        self, spiking_cells: np.ndarray, duration_ms: float | None = None
    ) -> np.ndarray:
        """Hz per bin, from the cell of each spike in a trial, or in some other length of time."""
        counts = np.bincount(self.cell_bins[spiking_cells] + 1, minlength=self.spec.map_bins**2 + 1)
        rates_hz = counts[1:] * (1000 / (duration_ms or self.spec.trial_ms))
        return rates_hz.astype(np.float32).reshape(self.spec.grid.shape)

    def stack_maps(
        self,
        results: Iterable[Spikes],
        stimuli: int,
        trials: int,
        progress: Callable[[float], None],
        duration_ms: float | None = None,
    ) -> np.ndarray:
        """The maps of successive trials, shaped (stimulus, trial, row, column)."""
        maps = np.empty((stimuli * trials, *self.spec.grid.shape), np.float32)
        for index, spikes in enumerate(results):
            maps[index] = self.activity_map(spikes.cell, duration_ms)
            progress((index + 1) / len(maps))
        return maps.reshape(stimuli, trials, *maps.shape[1:])

    def flux(self, pattern: np.ndarray) -> np.ndarray:
        """Photons/s/cm² at the leading cells, while the light is on."""
        return np.asarray(self.optics @ self.spec.check_patterns(pattern).ravel())

    def light_used(self, pattern: np.ndarray) -> dict[str, float]:
        """Drive at the LEDs, and flux at the cells that have the opsin, within the map."""
        flux = self.flux(pattern)[self._metered_cells].astype(float)
        return {
            "mean_drive": float(pattern.mean(dtype=float)),
            "peak_drive": float(pattern.max()),
            "mean_flux_photons_per_s_cm2": float(flux.mean()),
            "peak_flux_photons_per_s_cm2": float(flux.max()),
            "mean_irradiance_mw_per_mm2": irradiance_mw_per_mm2(float(flux.mean())),
        }

    def currents_pa(self, pattern: np.ndarray) -> np.ndarray:
        """The opsin's current in the leading cells, shaped (ms of the trial, cell)."""
        return look_up_currents(self.opsin_table, table_places(self.flux(pattern)))
