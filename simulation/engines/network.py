"""A cortex as flat tables, and the state that changes as it runs."""

from typing import Any, NamedTuple

import numpy as np

from simulation.compiled import inlined
from simulation.cortex.model import BLOCK, STEP_MS, STEPS_PER_MS, Adex, Cortex, most_spikes
from simulation.engines.equations import QUANTA_PER_NS, fold_constants, release_step

#: Where each variable starts in a block. `WAIT` counts refractory steps; the last two are scratch.
POTENTIAL, ADAPTATION, WAIT, EXCITATION, INHIBITION, CURRENT, OPENED, DRIFT, RUNAWAY = range(
    0, 9 * BLOCK, BLOCK
)
#: The columns of a spike in flight: its next synapse, its row's end, the slot that delay 0
#: would have counting from step 0, and the quanta that it delivers per contact.
CURSOR, END, ORIGIN, QUANTA = range(4)

_POPULATION = np.dtype(
    [(name, np.int64) for name in ("first_cell", "count", "first_block", "stride", "is_adex")]
)
_PROJECTION = np.dtype(
    [(name, np.int64) for name in ("source", "target", "inhibits", "first_row", "first_flight")]
    + [(name, np.float32) for name in ("quanta", "release", "recovery_ms", "inactivation_ms")]
)
_START_MV = (-70.0, -51.0)
#: How long a cortex runs from its cold start before any trial, to outlast the transient.
WARM_UP_MS = 500


class Network(NamedTuple):
    populations: np.ndarray
    constants: np.ndarray  # (population, field of Constants)
    projections: np.ndarray
    row_starts: np.ndarray
    slots: np.ndarray
    weights: np.ndarray
    window: int  # steps in which no spike can reach its target; divides a millisecond
    flight_capacity: int


class State(NamedTuple):
    cells: np.ndarray  # (block, variable + cell): fixed offsets let loops vectorise
    last_spike: np.ndarray  # step, per cell
    resources: np.ndarray  # (row, 2): the ready and active shares
    flights: np.ndarray  # (spike in flight, column), in one stretch per projection
    flight_counts: np.ndarray


@inlined
def launch(
    flight: Any,
    projection: Any,
    row_starts: Any,
    resources: Any,
    row: int,
    step: int,
    interval_steps: int,
    stride: int,
) -> None:
    """Release transmitter at one row of synapses, and describe the spike in `flight`."""
    resources[row, 0], resources[row, 1], released = release_step(
        resources[row, 0], resources[row, 1], np.float32(interval_steps) * np.float32(STEP_MS),
        projection["release"], projection["recovery_ms"], projection["inactivation_ms"],
    )  # fmt: skip
    flight[CURSOR], flight[END] = row_starts[row], row_starts[row + 1]
    # A spike is stamped with the end of its step, and its delay counts from there.
    flight[ORIGIN] = (step + 1) * stride
    flight[QUANTA] = int(released * projection["quanta"] + np.float32(0.5))


@inlined
def inbox_start(populations: Any, index: int, inhibits: int, window: int) -> Any:
    """The GPU has one inbox for all, laid out by population, receptor, step and cell."""
    return window * (
        2 * populations[index]["first_block"] * BLOCK + inhibits * populations[index]["stride"]
    )


def _delay_range(cortex: Cortex, index: int) -> tuple[int, int]:
    rows = cortex.rows(index)
    filled = np.flatnonzero(np.diff(rows))
    if not len(filled):
        return STEPS_PER_MS, 0
    stride = cortex.population[cortex.projections[index].target].stride
    first, last = cortex.slots[rows[filled]], cortex.slots[rows[filled + 1] - 1]
    return int(first.min()) // stride, int(last.max()) // stride


def _read_only(array: np.ndarray) -> np.ndarray:
    """Look like a memory-mapped array, so that one compiled kernel serves both."""
    view = array.view()
    view.flags.writeable = False
    return view


def flatten(cortex: Cortex) -> Network:
    populations, block = [], 0
    for p in cortex.populations:
        populations.append(
            (cortex.cells[p.name].start, p.count, block, p.stride, isinstance(p.neuron, Adex))
        )
        block += p.stride // BLOCK

    number = list(cortex.population).index
    projections, flights, shortest = [], 0, STEPS_PER_MS
    for index, j in enumerate(cortex.projections):
        projections.append(
            (
                *(number(j.source), number(j.target), j.receptor == "inhibitory"),
                *(cortex.first_rows[index], flights, j.weight_ns * QUANTA_PER_NS),
                *(j.release, j.recovery_ms, j.inactivation_ms),
            )
        )
        least, most = _delay_range(cortex, index)
        shortest = min(shortest, least)
        flights += most_spikes([cortex.population[j.source]], most + 2 * STEPS_PER_MS)

    return Network(
        np.array(populations, _POPULATION),
        np.array([fold_constants(p.neuron) for p in cortex.populations], np.float32),
        np.array(projections, _PROJECTION),
        _read_only(cortex.row_starts),
        _read_only(cortex.slots),
        _read_only(cortex.weights),
        window=next(steps for steps in (5, 2, 1) if steps <= shortest + 1),
        flight_capacity=flights,
    )


def start_potentials_mv(cortex: Cortex, rng: np.random.Generator) -> np.ndarray:
    return np.concatenate(
        [
            rng.uniform(*_START_MV, p.count)
            if isinstance(p.neuron, Adex)
            else np.full(p.count, p.neuron.rest_mv)
            for p in cortex.populations
        ]
    )


def cold_state(cortex: Cortex, network: Network, rng: np.random.Generator) -> State:
    start_mv = start_potentials_mv(cortex, rng)
    potentials = np.concatenate(
        [
            np.pad(
                start_mv[cortex.cells[p.name]],
                (0, p.stride - p.count),
                constant_values=p.neuron.rest_mv,
            )
            for p in cortex.populations
        ]
    )
    cells = np.zeros((len(potentials) // BLOCK, RUNAWAY + BLOCK), np.float32)
    cells[:, POTENTIAL : POTENTIAL + BLOCK] = potentials.reshape(-1, BLOCK)
    return State(
        cells=cells,
        last_spike=np.zeros(cortex.cell_count, np.int64),
        resources=np.tile(np.array([1, 0], np.float32), (cortex.first_rows[-1], 1)),
        flights=np.empty((network.flight_capacity, 4), np.int64),
        flight_counts=np.zeros(len(cortex.projections), np.int64),
    )


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def copy_state(network: Network, state: State) -> State:
    cells = aligned_zeros(state.cells.shape, np.float32)
    cells[:] = state.cells
    flights = np.empty_like(state.flights)  # sized for the worst case, and mostly never touched
    for first, count in zip(network.projections["first_flight"], state.flight_counts, strict=True):
        flights[first : first + count] = state.flights[first : first + count]
    return State(
        cells, state.last_spike.copy(), state.resources.copy(), flights, state.flight_counts.copy()
    )
