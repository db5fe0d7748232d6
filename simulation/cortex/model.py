"""What a cortex is, whoever made it: populations, projections, cells and synapses."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

STEP_MS = 0.1
STEPS_PER_MS = 10
#: Populations are padded to whole blocks of cells. This is part of the stored format.
BLOCK = 256


@dataclass(frozen=True)
class Adex:
    """A conductance-based adaptive exponential integrate-and-fire neuron."""

    capacitance_pf: float
    leak_ns: float
    rest_mv: float
    threshold_mv: float
    reset_mv: float
    refractory_ms: float
    slope_mv: float
    adaptation_ns: float
    adaptation_jump_pa: float
    adaptation_tau_ms: float
    excitatory_tau_ms: float
    inhibitory_tau_ms: float
    excitatory_reversal_mv: float
    inhibitory_reversal_mv: float
    peak_mv: float


@dataclass(frozen=True)
class NoisyLif:
    """A leaky integrate-and-fire neuron driven by a bias and by noise redrawn every step."""

    capacitance_pf: float
    leak_ns: float
    rest_mv: float
    threshold_mv: float
    reset_mv: float
    refractory_ms: float
    bias_pa: float
    noise_pa: float


_NEURONS: dict[str, type[Adex] | type[NoisyLif]] = {"Adex": Adex, "NoisyLif": NoisyLif}


@dataclass(frozen=True)
class Population:
    name: str
    count: int
    neuron: Adex | NoisyLif

    @property
    def stride(self) -> int:
        return -(-self.count // BLOCK) * BLOCK


@dataclass(frozen=True)
class Projection:
    """Depressing (Tsodyks-Uziel-Markram) synapses from one population to another."""

    source: str
    target: str
    receptor: Literal["excitatory", "inhibitory"]
    weight_ns: float
    recovery_ms: float
    release: float = 0.75
    inactivation_ms: float = 3.0


class Synapses(NamedTuple):
    """One projection, spelled out. Cells are numbered within their population."""

    source: np.ndarray
    target: np.ndarray
    delay_steps: np.ndarray
    weight_ns: np.ndarray


@dataclass(frozen=True, eq=False)
class Cortex:
    """Cells are numbered population by population.

    There is one row of synapses per projection and source cell, in that order. Row r is
    `slots[row_starts[r]:row_starts[r + 1]]`, ascending, where a slot is
    `delay in steps * target population's stride + target cell`. `weights` holds multiples of the
    projection's weight: uint8 counts of contacts, or any float32.
    """

    populations: tuple[Population, ...]
    projections: tuple[Projection, ...]
    x_um: np.ndarray
    y_um: np.ndarray
    depth_um: np.ndarray  # NaN where the model gives none
    orientation_rad: np.ndarray
    row_starts: np.ndarray
    slots: np.ndarray
    weights: np.ndarray

    @property
    def cell_count(self) -> int:
        return len(self.x_um)

    @cached_property
    def population(self) -> dict[str, Population]:
        return {population.name: population for population in self.populations}

    @cached_property
    def cells(self) -> dict[str, slice]:
        """Each population's cell numbers."""
        ends = np.cumsum([population.count for population in self.populations]).tolist()
        return {
            p.name: slice(end - p.count, end) for p, end in zip(self.populations, ends, strict=True)
        }

    @cached_property
    def first_rows(self) -> list[int]:
        """Each projection's first row, and the number of rows."""
        counts = [self.population[projection.source].count for projection in self.projections]
        return [0, *np.cumsum(counts, dtype=int).tolist()]

    def rows(self, index: int) -> np.ndarray:
        """The bounds of the rows of projection `index`."""
        return self.row_starts[self.first_rows[index] : self.first_rows[index + 1] + 1]

    def synapses(self, index: int) -> Synapses:
        projection, rows = self.projections[index], self.rows(index)
        span = slice(rows[0], rows[-1])
        delay, target = np.divmod(self.slots[span], self.population[projection.target].stride)
        source = np.repeat(np.arange(len(rows) - 1), np.diff(rows))
        return Synapses(source, target, delay, self.weights[span] * projection.weight_ns)

    def arrays(self) -> dict[str, np.ndarray]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.type is np.ndarray}

    def description(self) -> dict[str, Any]:
        return {
            "populations": [
                {**asdict(p), "model": type(p.neuron).__name__} for p in self.populations
            ],
            "projections": [asdict(projection) for projection in self.projections],
        }

    @classmethod
    def restore(cls, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        populations = tuple(
            Population(p["name"], p["count"], _NEURONS[p["model"]](**p["neuron"]))
            for p in description["populations"]
        )
        projections = tuple(Projection(**p) for p in description["projections"])
        own = {f.name: arrays[f.name] for f in fields(cls) if f.type is np.ndarray}
        return cls(populations, projections, **own)


def most_spikes(populations: Iterable[Population], steps: int) -> int:
    """The most that these populations can fire in `steps`."""
    return sum(
        p.count * (steps // (round(p.neuron.refractory_ms * STEPS_PER_MS) + 1) + 1)
        for p in populations
    )
