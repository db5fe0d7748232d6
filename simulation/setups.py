"""A setup: a cortex, a prosthesis, the trial's timing and the map's grid."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from os.path import normpath
from pathlib import Path
from typing import Any, Self

import numpy as np

from simulation import storage
from simulation.cortex.build import build_cortex
from simulation.cortex.files import open_cortex
from simulation.cortex.model import Cortex
from simulation.errors import DamagedError
from simulation.footprint import build_bytes, prosthesis_bytes
from simulation.light import Light
from simulation.memory import reserving
from simulation.prosthesis.device import Prosthesis, positions_um
from simulation.prosthesis.exposure import Photocurrents
from simulation.prosthesis.meter import Meter
from simulation.prosthesis.spread import LightTable
from simulation.spec import INTERNEURONS, MAPPED, SetupSpec
from simulation.trials import Spikes


@dataclass(frozen=True, eq=False)
class Setup:
    """Immutable. A stored setup has all its arrays, so it never depends on its seed again."""

    spec: SetupSpec
    cortex: Cortex
    prosthesis: Prosthesis
    #: For a setup imported from Mozaik, the bytes of a ZIP of the model's folder.
    mozaik_model: np.ndarray | None = None

    @classmethod
    def build(cls, spec: SetupSpec, light: LightTable | None = None) -> Self:
        """`light` takes the place of the first colour's table."""
        light = light or LightTable.of_colour(spec.wavelengths_nm[0])
        with reserving(build_bytes(spec, light), "This setup"):
            cortex = build_cortex(spec.sheet_um, spec.density_per_mm2, seed=spec.seed)
            return cls(spec, cortex, Prosthesis.on(cortex, spec, light))

    @classmethod
    def around(cls, cortex: Cortex, spec: SetupSpec, light: LightTable | None = None) -> Self:
        """Put the spec's prosthesis on any cortex."""
        light = light or LightTable.of_colour(spec.wavelengths_nm[0])
        with reserving(prosthesis_bytes(spec, light), "This setup"):
            return cls(spec, cortex, Prosthesis.on(cortex, spec, light))

    def _own_arrays(self) -> dict[str, np.ndarray]:
        imported = {} if self.mozaik_model is None else {"mozaik_model": self.mozaik_model}
        return {**self.prosthesis.arrays(), **imported}

    def save(self, folder: Path, *, cortex_at: str = "") -> None:
        """It takes its cortex along, unless that is stored at a path relative to the folder."""
        description: dict[str, Any] = {"spec": asdict(self.spec), "fingerprint": self.fingerprint}
        description |= {"cortex": cortex_at} if cortex_at else self.cortex.description()
        arrays = self._own_arrays() | ({} if cortex_at else self.cortex.arrays())
        storage.save_folder(Path(folder), description, arrays)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Memory-map a stored setup, if it is as it was stored."""
        description, arrays = storage.load_folder(folder := Path(folder))
        with storage.reading(folder):
            spec = SetupSpec.from_dict(description["spec"])
            home = Path(normpath(folder.absolute() / description.get("cortex", "")))
            cortex = (
                open_cortex(home)
                if "cortex" in description
                else Cortex.restore(description, arrays)
            )
            setup = cls(spec, cortex, Prosthesis.restore(spec, arrays), arrays.get("mozaik_model"))
            # Without checksums, the fingerprint serves. It takes several times as long.
            is_sealed = storage.is_sealed(folder) and storage.is_sealed(home)
            if not is_sealed and setup.fingerprint != description["fingerprint"]:
                raise DamagedError(folder)
        vars(setup)["fingerprint"] = description["fingerprint"]
        return setup

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that the setup holds."""
        text = json.dumps([self.spec.identity, self.cortex.description()])
        return storage.fingerprint(text, self.cortex.arrays() | self._own_arrays())

    @property
    def lit_positions_um(self) -> np.ndarray:
        return positions_um(self.cortex, self.spec, self.spec.opsin_populations)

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
    def meter(self) -> Meter:
        return Meter(self)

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

    def flash(self, pattern: np.ndarray) -> Light:
        return Light.flash(self.spec.check_patterns(pattern), self.spec)

    def light_used(self, light: Light) -> dict[str, float]:
        """Drive at the LEDs, flux at the cells within the map, power, heat and warming."""
        return self.meter.light_used(light)

    def currents_pa(self, light: Light, held_mv: float = -60.0) -> np.ndarray:
        """What the opsins pass into the prosthesis's cells at that potential, shaped (ms, cell)."""
        opened = Photocurrents(self.prosthesis).advance(light.drives, light.frames)
        pa, ns = opened.of_cells(self.prosthesis.cell_count)
        return np.asarray(pa - ns * held_mv)
