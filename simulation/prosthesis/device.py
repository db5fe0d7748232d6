"""An LED array on one cortex, and the opsins that it opens."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from simulation.cortex.model import Cortex
from simulation.prosthesis.conventions import ConventionalOptics
from simulation.prosthesis.flash_response import flash_response_pa
from simulation.prosthesis.opsins import Opsin, sensitivity
from simulation.prosthesis.optics import Optics
from simulation.prosthesis.physical import PhysicalOptics
from simulation.prosthesis.spread import LightTable
from simulation.spec import SetupSpec

#: How the stored arrays of each colour's optics start.
_PREFIXES = ("optics_", "second_optics_")
_EXPRESSION_STREAM = 0x6F7073


def positions_um(cortex: Cortex, spec: SetupSpec, populations: tuple[str, ...]) -> np.ndarray:
    """The x and y from the array's centre, and the depth, of the cells up to those populations'
    last. Other cells have a depth of NaN."""
    lit = [cortex.cells[name] for name in populations]
    depth_um = np.full(cortex.cell_count, np.nan)
    for cells in lit:
        depth_um[cells] = cortex.depth_um[cells]
    positions = np.stack([cortex.x_um, cortex.y_um, depth_um])[:, : max(c.stop for c in lit)]
    positions[:2] -= np.array(spec.shift_um)[:, None]
    return positions


def _optics_kind(spec: SetupSpec) -> type[PhysicalOptics | ConventionalOptics]:
    return PhysicalOptics if spec.is_physical else ConventionalOptics


def optics_of(spec: SetupSpec, first: LightTable, places_um: np.ndarray) -> tuple[Optics, ...]:
    """One for each colour, given the first colour's table."""
    tables = first, *map(LightTable.of_colour, spec.wavelengths_nm[1:])
    return tuple(_optics_kind(spec).of(table, spec, places_um) for table in tables)


def _drawn_expression(spec: SetupSpec, cell_count: int) -> np.ndarray:
    """Setups of one seed draw alike, so a greater share only adds cells to a lesser one's."""
    chosen, strong = (np.random.default_rng((spec.seed, _EXPRESSION_STREAM, n)) for n in (0, 1))
    sigma = spec.expression_spread
    strengths = strong.lognormal(-(sigma**2) / 2, sigma, cell_count)
    return np.asarray(strengths * (chosen.random(cell_count) < spec.expressing), np.float32)


@dataclass(frozen=True, eq=False)
class Prosthesis:
    """It reaches the leading cells: those up to the last one of a population with the opsins."""

    #: Of the first colour.
    spread: LightTable
    #: One for each colour, in the order of the opsins.
    optics: tuple[Optics, ...]
    opsins: tuple[Opsin, ...]
    #: How strongly each cell expresses the opsins. None, if all do alike.
    expression: np.ndarray | None = None
    #: Under Mozaik's conventions. See `flash_response`.
    flash_response_pa: np.ndarray | None = None

    @classmethod
    def on(cls, cortex: Cortex, spec: SetupSpec, spread: LightTable) -> Self:
        optics = optics_of(spec, spread, positions_um(cortex, spec, spec.opsin_populations))
        timing = spec.trial_ms, spec.light_on_ms, spec.light_off_ms
        return cls(
            spread,
            optics,
            spec.opsin_models,
            None if spec.expresses_evenly else _drawn_expression(spec, optics[0].cell_count),
            None if spec.is_physical else flash_response_pa(*timing),
        )

    def arrays(self) -> dict[str, np.ndarray]:
        optional = {"opsin_table": self.flash_response_pa, "expression": self.expression}
        return {
            **{f"light_{name}": array for name, array in vars(self.spread).items()},
            **{
                prefix + name: array
                for prefix, optics in zip(_PREFIXES, self.optics, strict=False)
                for name, array in optics.arrays().items()
            },
            **{name: array for name, array in optional.items() if array is not None},
        }

    @classmethod
    def restore(cls, spec: SetupSpec, arrays: dict[str, np.ndarray]) -> Self:
        def optics(prefix: str) -> Optics:
            own = {name.removeprefix(prefix): array for name, array in arrays.items()}
            return _optics_kind(spec).restore(own, spec.led_count)

        return cls(
            LightTable(*(arrays[f"light_{n}"] for n in ("table", "depth_um", "radius_um"))),
            tuple(map(optics, _PREFIXES[: len(spec.opsins)])),
            spec.opsin_models,
            None if spec.expresses_evenly else arrays["expression"],
            None if spec.is_physical else arrays["opsin_table"],
        )

    @property
    def cell_count(self) -> int:
        return self.optics[0].cell_count

    @cached_property
    def strengths(self) -> np.ndarray:
        """Each cell's expression, which multiplies what its opsins pass."""
        return np.ones(self.cell_count, np.float32) if self.expression is None else self.expression

    @property
    def conducts(self) -> bool:
        """Whether any opsin is a conductance, and not just a current."""
        return any(opsin.kinetics.o1_ns for opsin in self.opsins)

    def flux(self, pattern: np.ndarray) -> np.ndarray:
        """Photons/s/cm² at each cell, under one pattern of the first colour."""
        return np.asarray(self.optics[0].flux(pattern[None])[0])

    def fluxes(self, drives: np.ndarray) -> np.ndarray:
        """From a light's (frame, colour, row, column) to (colour, frame, cell).

        Frames go one by one, so that a frame's rounding cannot depend on how a run is cut.
        """
        pairs = zip(self.optics, drives.swapaxes(0, 1), strict=False)
        return np.array([[optics.flux(one[None])[0] for one in frames] for optics, frames in pairs])

    def felt_flux(self, drives: np.ndarray) -> np.ndarray:
        """Each opsin feels every colour, by its spectrum. Shaped (opsin, frame, cell)."""
        colours = [opsin.wavelength_nm for opsin in self.opsins[: drives.shape[1]]]
        spectra = np.array(
            [[sensitivity(each, nm) for nm in colours] for each in self.opsins], "f4"
        )
        return np.asarray(np.einsum("oc,cfn->ofn", spectra, self.fluxes(drives)))
