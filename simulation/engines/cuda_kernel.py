"""The kernels of the CUDA engine. They take the native engine's windows, for many trials at once.

Each window is two launches: `deliver` adds what falls due to each trial's inbox, and `step_cells`
integrates. Spikes in flight pass from one list to another each window, in any order, since input
is summed as integers. The grid's y is the trial.
"""

from collections.abc import Callable
from typing import Any

import numba.cuda
from numpy import float32, int32

from simulation.cortex.model import BLOCK, STEPS_PER_MS
from simulation.engines import equations
from simulation.engines.network import (
    ADAPTATION,
    CURSOR,
    END,
    EXCITATION,
    INHIBITION,
    ORIGIN,
    POTENTIAL,
    QUANTA,
    WAIT,
    inbox_start,
    launch,
)
from simulation.prosthesis.kinetics import C2, O1, O2, opsin_step, passed, read_kinetics

# Numba fills this module in at run time, and its simulator swaps this very name.
cuda: Any = numba.cuda

#: A spike in flight has two more columns here: where its inbox starts, and its target's stride.
INBOX, STRIDE = 4, 5
FLIGHT_COLUMNS = 6

_Compiler = Callable[[Callable[..., None]], Any]
_kernel: _Compiler = cuda.jit
_device_function: _Compiler = cuda.jit(device=True)


@_kernel
def deliver(
    slots: Any,
    weights: Any,
    inbox: Any,
    flights: Any,
    counts: Any,
    side: int,
    now: int,
    window: int,
    lanes: int,
) -> None:
    """`lanes` neighbouring threads share a spike, so that they read its synapses together."""
    trial, thread = cuda.blockIdx.y, cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    for f in range(thread // lanes, counts[trial, side], cuda.gridDim.x * cuda.blockDim.x // lanes):
        flight = flights[trial, side, f]
        cursor, end, quanta = flight[CURSOR], flight[END], flight[QUANTA]
        shift = flight[ORIGIN] - now * flight[STRIDE]
        limit, base = window * flight[STRIDE] - shift, flight[INBOX] + shift
        k = cursor + thread % lanes
        while k < end and slots[k] < limit:
            cuda.atomic.add(inbox, (trial, base + slots[k]), int32(weights[k] * quanta))
            k += lanes
        # The one lane that stopped at the first synapse not yet due keeps the spike in flight.
        if k < end and (k == cursor or slots[k - 1] < limit):
            kept = flights[trial, 1 - side, cuda.atomic.add(counts, (trial, 1 - side), 1)]
            for column in range(FLIGHT_COLUMNS):
                kept[column] = flight[column]
            kept[CURSOR] = k


@_kernel
def step_opsins(
    constants: Any, expression: Any, states: Any, light: Any, rows: Any, steps: Any, lit: Any
) -> None:
    """One thread takes one cell's opsins through a stretch, under its trial's `Exposure`."""
    trial, thread = cuda.blockIdx.y, cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    for cell in range(thread, len(expression), cuda.gridDim.x * cuda.blockDim.x):
        for opsin in range(len(constants)):
            k, seen = read_kinetics(constants[opsin]), light[trial, opsin, :, :, cell]
            own = states[trial, opsin, cell // BLOCK, cell % BLOCK :]
            shares = own[0], own[O1 * BLOCK], own[C2 * BLOCK], own[O2 * BLOCK]
            for ms in range(steps.shape[2]):
                before, now = seen[rows[trial, ms], 0], rows[trial, ms + 1]
                o1, o2, count = float32(0), float32(0), steps[trial, opsin, ms]
                for step in range(count):
                    shares, first_open, second_open = opsin_step(
                        k, shares, before, seen[now, 0], seen[now, 1], step, count
                    )
                    o1, o2 = o1 + first_open, o2 + second_open
                pa, ns = passed(k, o1, o2, expression[cell])
                if opsin:
                    pa, ns = pa + lit[trial, ms, 0, cell], ns + lit[trial, ms, 1, cell]
                lit[trial, ms, 0, cell], lit[trial, ms, 1, cell] = pa, ns
            own[0], own[O1 * BLOCK], own[C2 * BLOCK], own[O2 * BLOCK] = shares


@_device_function
def _launch(
    populations: Any, projections: Any, row_starts: Any, resources: Any, flights: Any, count: Any,
    index: int, member: int, step: int, interval_steps: int, window: int,
) -> None:  # fmt: skip
    for p in range(len(projections)):
        projection = projections[p]
        if projection["source"] == index:
            row, target = projection["first_row"] + member, projection["target"]
            flight = flights[cuda.atomic.add(count, 0, 1)]
            stride = populations[target]["stride"]
            launch(flight, projection, row_starts, resources, row, step, interval_steps, stride)
            flight[INBOX] = inbox_start(populations, target, projection["inhibits"], window)
            flight[STRIDE] = stride


@_kernel
def step_cells(
    populations: Any, constants: Any, projections: Any, row_starts: Any,
    keys: Any, cells: Any, last_spike: Any, resources: Any, inbox: Any,
    flights: Any, counts: Any, spikes: Any, spike_counts: Any,
    lit: Any, seen_pa: Any, first_seen: int, first_step: int, side: int, now: int, window: int,
) -> None:  # fmt: skip
    """One thread takes one cell through the window, in registers.

    `lit` is shaped (trial, ms, field of `Opened`, cell) and `seen_pa` (trial, ms, cell), for a
    stretch from `first_step`. Its spikes are listed.
    """
    trial, thread = cuda.blockIdx.y, cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if thread == 0:
        counts[trial, side] = 0
    for cell in range(thread, last_spike.shape[1], cuda.gridDim.x * cuda.blockDim.x):
        index = 0
        while cell >= populations[index]["first_cell"] + populations[index]["count"]:
            index += 1
        population, c = populations[index], equations.read_constants(constants[index])
        member = cell - population["first_cell"]
        own = cells[trial, population["first_block"] + member // BLOCK, member % BLOCK :]
        v, w, wait, ge, gi = (
            own[POTENTIAL],
            own[ADAPTATION],
            own[WAIT],
            own[EXCITATION],
            own[INHIBITION],
        )
        current, opened, ms = float32(0), float32(0), (now - first_step) // STEPS_PER_MS
        if cell < lit.shape[3]:
            current, opened = lit[trial, ms, 0, cell], lit[trial, ms, 1, cell]
        if first_seen <= cell < first_seen + seen_pa.shape[2]:
            current += seen_pa[trial, ms, cell - first_seen]
        excitation = inbox_start(populations, index, 0, window) + member
        inhibition = inbox_start(populations, index, 1, window) + member
        for step in range(now, now + window):
            if population["is_adex"]:
                ge = equations.conductance_step(
                    ge, inbox[trial, excitation], c.excitatory_decay, c.excitatory_quantum
                )
                gi = equations.conductance_step(
                    gi, inbox[trial, inhibition], c.inhibitory_decay, c.inhibitory_quantum
                )
                inbox[trial, excitation] = inbox[trial, inhibition] = 0
                excitation += population["stride"]
                inhibition += population["stride"]
                drift, w = equations.adex_drift(c, v, w, ge, gi, current, opened)
                runaway = equations.adex_runaway(c, v, drift)
                v, w, wait, fired = equations.adex_finish(c, v, w, wait, drift, runaway)
            else:
                noise = equations.normal(equations.step_key(keys[trial], step), cell)
                v, wait, fired = equations.lif_step(c, v, wait, current, noise)
            if fired:
                _launch(
                    populations, projections, row_starts, resources[trial],
                    flights[trial, 1 - side], counts[trial, 1 - side :],
                    index, member, step, step - last_spike[trial, cell], window,
                )  # fmt: skip
                last_spike[trial, cell] = step
                place = cuda.atomic.add(spike_counts, trial, 1)
                spikes[trial, place] = (step - first_step) * last_spike.shape[1] + cell
        own[POTENTIAL], own[ADAPTATION], own[WAIT], own[EXCITATION], own[INHIBITION] = (
            v,
            w,
            wait,
            ge,
            gi,
        )
