"""The inner loops of the native engine.

Time advances in windows shorter than any delay. For each population, the spikes in flight first
deliver what falls due within the window, into an inbox that stays in cache. Its cells then take
the window's steps a block at a time. Indices are unsigned where Numba would otherwise test each
for being negative.
"""

from typing import Any

import numpy as np
from numpy import int32, uint64

from simulation.compiled import helper, kernel, prefetch
from simulation.cortex.model import BLOCK, STEPS_PER_MS
from simulation.engines import equations
from simulation.engines.network import (
    ADAPTATION,
    CURRENT,
    CURSOR,
    DRIFT,
    END,
    EXCITATION,
    INHIBITION,
    OPENED,
    ORIGIN,
    POTENTIAL,
    QUANTA,
    RUNAWAY,
    WAIT,
    Network,
    State,
    launch,
)

_LOOK_AHEAD = 6  # spikes whose synapses are on their way from memory
_ONE_SPIKE = 1 << 16  # a block's tally holds its spike count above the sum of their cells


@helper
def _deliver(
    flights: np.ndarray,
    slots: np.ndarray,
    weights: np.ndarray,
    inbox: np.ndarray,
    first: int,
    size: int,
) -> int:
    """Deliver the `size` slots from `first` on. Return how many spikes are still in flight."""
    kept = 0
    for f in range(len(flights)):
        if f + _LOOK_AHEAD < len(flights):
            coming = flights[f + _LOOK_AHEAD, CURSOR]
            for line in range(14):
                prefetch(slots, coming + 16 * line)
            for line in range(4):
                prefetch(weights, coming + 64 * line)
        k, end = uint64(flights[f, CURSOR]), uint64(flights[f, END])
        origin, quanta = flights[f, ORIGIN], flights[f, QUANTA]
        shift = origin - first
        limit = size - shift
        while k + uint64(4) <= end and slots[k + uint64(3)] < limit:
            for ahead in range(4):
                at = k + uint64(ahead)
                inbox[uint64(slots[at] + shift)] += int32(weights[at] * quanta)
            k += uint64(4)
        while k < end and slots[k] < limit:
            inbox[uint64(slots[k] + shift)] += int32(weights[k] * quanta)
            k += uint64(1)
        flights[kept, CURSOR], flights[kept, END] = k, end
        flights[kept, ORIGIN], flights[kept, QUANTA] = origin, quanta
        kept += int(k < end)
    return kept


@helper
def _adex_block(
    constants: np.ndarray, cells: np.ndarray, excitation: np.ndarray, inhibition: np.ndarray
) -> int:
    # Three loops, since one would be a chain too long for the processor to overlap with the next.
    c = equations.read_constants(constants)
    for i in range(BLOCK):
        ge = equations.conductance_step(
            cells[EXCITATION + i], excitation[i], c.excitatory_decay, c.excitatory_quantum
        )
        gi = equations.conductance_step(
            cells[INHIBITION + i], inhibition[i], c.inhibitory_decay, c.inhibitory_quantum
        )
        cells[DRIFT + i], cells[ADAPTATION + i] = equations.adex_drift(
            c, cells[POTENTIAL + i], cells[ADAPTATION + i], ge, gi,
            cells[CURRENT + i], cells[OPENED + i],
        )  # fmt: skip
        cells[EXCITATION + i], cells[INHIBITION + i] = ge, gi
        excitation[i] = inhibition[i] = 0
    for i in range(BLOCK):
        cells[RUNAWAY + i] = equations.adex_runaway(c, cells[POTENTIAL + i], cells[DRIFT + i])
    tally = int32(0)
    for i in range(BLOCK):
        v, w, wait, fired = equations.adex_finish(
            c, cells[POTENTIAL + i], cells[ADAPTATION + i], cells[WAIT + i],
            cells[DRIFT + i], cells[RUNAWAY + i],
        )  # fmt: skip
        cells[POTENTIAL + i], cells[ADAPTATION + i], cells[WAIT + i] = v, w, wait
        tally = int32(tally + (int32(_ONE_SPIKE + i) if fired else int32(0)))
    return int(tally)


@helper
def _lif_block(constants: np.ndarray, cells: np.ndarray, key: Any, first_cell: int) -> int:
    c = equations.read_constants(constants)
    tally = int32(0)
    for i in range(BLOCK):
        v, wait, fired = equations.lif_step(
            c, cells[POTENTIAL + i], cells[WAIT + i],
            cells[CURRENT + i], equations.normal(key, first_cell + i),
        )  # fmt: skip
        cells[POTENTIAL + i], cells[WAIT + i] = v, wait
        tally = int32(tally + (int32(_ONE_SPIKE + i) if fired else int32(0)))
    return int(tally)


@helper
def _step_population(
    network: Network,
    state: State,
    index: int,
    inbox: np.ndarray,
    first_step: int,
    key: Any,
    spikes: np.ndarray,
) -> int:
    """Take one window's steps. Write (cell, step) to `spikes`, and return how many."""
    population, constants = network.populations[index], network.constants[index]
    stride, just_fired = population["stride"], equations.read_constants(constants).refractory_steps
    written = 0
    for start in range(0, stride, BLOCK):
        cells = state.cells[population["first_block"] + start // BLOCK]
        first_cell = population["first_cell"] + start
        for step in range(network.window):
            if population["is_adex"]:
                at = step * stride + start
                tally = _adex_block(constants, cells, inbox[0, at:], inbox[1, at:])
            else:
                tally = _lif_block(
                    constants, cells, equations.step_key(key, first_step + step), first_cell
                )
            if tally == 0:
                continue
            # A lone spike, the usual case, is found without a search.
            low = tally - _ONE_SPIKE if tally < 2 * _ONE_SPIKE else 0
            high = low + 1 if tally < 2 * _ONE_SPIKE else BLOCK
            for i in range(low, min(high, population["count"] - start)):
                if cells[WAIT + i] == just_fired:
                    spikes[written, 0], spikes[written, 1] = first_cell + i, first_step + step
                    written += 1
    return written


@helper
def _launch(network: Network, state: State, index: int, spikes: np.ndarray) -> None:
    """Put a population's new spikes in flight."""
    first_cell = network.populations[index]["first_cell"]
    for s in range(len(spikes)):
        cell, step = spikes[s, 0], spikes[s, 1]
        interval_steps = step - state.last_spike[cell]
        state.last_spike[cell] = step
        for p in range(len(network.projections)):
            projection = network.projections[p]
            if projection["source"] != index:
                continue
            row = projection["first_row"] + cell - first_cell
            flight = state.flights[projection["first_flight"] + state.flight_counts[p]]
            state.flight_counts[p] += 1
            stride = network.populations[projection["target"]]["stride"]
            launch(
                flight,
                projection,
                network.row_starts,
                state.resources,
                row,
                step,
                interval_steps,
                stride,
            )
            for line in range(4):
                prefetch(network.slots, flight[CURSOR] + 16 * line)
            prefetch(network.weights, flight[CURSOR])


@helper
def _inject(
    network: Network,
    state: State,
    index: int,
    lit_pa: np.ndarray,
    lit_ns: np.ndarray,
    seen_pa: np.ndarray,
    first_seen: int,
) -> None:
    """Set the current of each cell that light or vision reaches to the sum of both."""
    population = network.populations[index]
    first, count = population["first_cell"], population["count"]
    lit, conductances = lit_pa[first : first + count], lit_ns[first : first + count]
    for start in range(0, len(conductances), BLOCK):
        opened = state.cells[population["first_block"] + start // BLOCK, OPENED:]
        own = conductances[start : start + BLOCK]
        for i in range(len(own)):
            opened[i] = own[i]
    seen = seen_pa[first - first_seen :][:count] if first >= first_seen else seen_pa[:0]
    for start in range(0, max(len(lit), len(seen)), BLOCK):
        current = state.cells[population["first_block"] + start // BLOCK, CURRENT:]
        by_light, by_eye = lit[start : start + BLOCK], seen[start : start + BLOCK]
        for i in range(len(by_light)):
            current[i] = by_light[i]
        for i in range(len(by_eye)):
            current[i] = by_eye[i] + (current[i] if i < len(by_light) else np.float32(0))


@kernel
def advance(
    network: Network,
    state: State,
    inbox: np.ndarray,
    first_step: int,
    lit_pa: np.ndarray,
    lit_ns: np.ndarray,
    seen_pa: np.ndarray,
    looks: np.ndarray,
    first_seen: int,
    key: Any,
    spikes: np.ndarray,
) -> int:
    """Run one millisecond per row of `lit_pa` and `lit_ns`, which are an `Opened`.

    The next three are a `Sight`, whose first cell must be the first of a population.
    `inbox` is zeros, shaped (receptor, window * largest stride). Spikes are written to `spikes`
    as (cell, step), each cell's in order, and their number is returned.
    """
    written = 0
    for step in range(0, len(lit_pa) * STEPS_PER_MS, network.window):
        now = first_step + step
        for index in range(len(network.populations)):
            stride = network.populations[index]["stride"]
            if step % STEPS_PER_MS == 0:
                ms = step // STEPS_PER_MS
                _inject(
                    network, state, index, lit_pa[ms], lit_ns[ms], seen_pa[looks[ms]], first_seen
                )
            for p in range(len(network.projections)):
                projection = network.projections[p]
                if projection["target"] == index:
                    first = projection["first_flight"]
                    state.flight_counts[p] = _deliver(
                        state.flights[first : first + state.flight_counts[p]],
                        network.slots, network.weights, inbox[projection["inhibits"]],
                        now * stride, network.window * stride,
                    )  # fmt: skip
            fresh = _step_population(network, state, index, inbox, now, key, spikes[written:])
            _launch(network, state, index, spikes[written : written + fresh])
            written += fresh
    return written
