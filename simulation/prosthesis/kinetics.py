"""Any opsin's states in time, as branch-free float32 code for any processor."""

from typing import Any

import numpy as np
from numpy import float32

from simulation.compiled import inlined, kernel
from simulation.cortex.model import BLOCK
from simulation.prosthesis.opsins import Kinetics

#: What is in none of the first four states is in the fifth.
C1, O1, C2, O2, SLOW = range(5)
_MOST_RATE_PER_STEP = 0.45
_EMPTY = 1e-20  # below this a share counts as none, since denormal numbers are slow


def steps_per_ms(k: Kinetics, peak_light: np.ndarray) -> np.ndarray:
    """How many keep the error well under 1%, under an opsin's first measure of light."""
    lit = max(k.lit_c1_o1 + k.lit_c1_c2, k.lit_c2_o2 + k.lit_c2_c1)
    between = k.o1_o2 + k.o2_o1 + k.hill_o1_o2 + k.hill_o2_o1
    fastest = lit * peak_light + max(k.o1_c1, k.o2_c2 + k.c2_c1) + between
    return np.asarray(np.ceil(fastest / _MOST_RATE_PER_STEP), np.int32)


def state_after_darkness(k: Kinetics, duration_ms: int) -> np.ndarray:
    """The four shares of an opsin that has had no light yet."""
    c2 = k.first_c2 * np.exp(-k.c2_c1 * duration_ms)
    return np.array([1 - c2, 0, c2, 0], np.float32)


@inlined
def read_kinetics(k: np.ndarray) -> Kinetics:
    """Copy a row to registers."""
    return Kinetics(
        k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7], k[8], k[9],
        k[10], k[11], k[12], k[13], k[14], k[15], k[16], k[17], k[18],
    )  # fmt: skip


@inlined
def _flow(k: Kinetics, lit: Any, hill: Any, shares: Any) -> tuple[Any, Any, Any, Any]:
    """How fast each share changes, per ms."""
    c1, o1, c2, o2 = shares
    first = k.lit_c1_o1 * lit * c1 - k.o1_c1 * o1
    second = k.lit_c2_o2 * lit * c2 - k.o2_c2 * o2
    across = (k.o1_o2 + k.hill_o1_o2 * hill) * o1 - (k.o2_o1 + k.hill_o2_o1 * hill) * o2
    back = (k.lit_c2_c1 * lit + k.c2_c1) * c2 - k.lit_c1_c2 * lit * c1
    woken = k.slow_c1 * (float32(1) - c1 - o1 - c2 - o2)
    return back + woken - first, first - across, -back - second, second + across - k.o2_slow * o2


@inlined
def _moved(shares: Any, time: Any, flow: Any) -> tuple[Any, Any, Any, Any]:
    return (
        shares[0] + time * flow[0], shares[1] + time * flow[1],
        shares[2] + time * flow[2], shares[3] + time * flow[3],
    )  # fmt: skip


@inlined
def _kept(share: Any) -> Any:
    return share if share > float32(_EMPTY) else float32(0)


@inlined
def opsin_step(
    k: Kinetics, shares: Any, before: Any, after: Any, hill: Any, step: Any, steps: Any
) -> tuple[Any, Any, Any]:
    """One of a millisecond's `steps`, by Ralston's third-order method.

    `before` and `after` are the first measure of light in the last millisecond and in this one.
    Return the new shares, and what the step adds to this millisecond's two open shares.
    """
    h = float32(1) / float32(steps)
    before = before if k.ramps else after
    rise = (after - before) * h
    lit = before + float32(step) * rise
    a = _flow(k, lit, hill, shares)
    half = _moved(shares, float32(0.5) * h, a)
    b = _flow(k, lit + float32(0.5) * rise, hill, half)
    most = _moved(shares, float32(0.75) * h, b)
    c = _flow(k, lit + float32(0.75) * rise, hill, most)
    x, y, z = float32(2 / 9) * h, float32(3 / 9) * h, float32(4 / 9) * h
    c1 = _kept(shares[C1] + (x * a[C1] + y * b[C1] + z * c[C1]))
    o1 = _kept(shares[O1] + (x * a[O1] + y * b[O1] + z * c[O1]))
    c2 = _kept(shares[C2] + (x * a[C2] + y * b[C2] + z * c[C2]))
    o2 = _kept(shares[O2] + (x * a[O2] + y * b[O2] + z * c[O2]))
    at_end, as_mean = k.ramps if step == steps - 1 else float32(0), float32(1) - k.ramps
    return (
        (c1, o1, c2, o2),
        at_end * o1 + as_mean * (x * shares[O1] + y * half[O1] + z * most[O1]),
        at_end * o2 + as_mean * (x * shares[O2] + y * half[O2] + z * most[O2]),
    )


@inlined
def passed(k: Kinetics, o1: Any, o2: Any, expression: Any) -> tuple[Any, Any]:
    """The current at 0 mV in pA, and the conductance in nS."""
    return expression * (k.o1_pa * o1 + k.o2_pa * o2), expression * (k.o1_ns * o1 + k.o2_ns * o2)


#: A block's two open shares over the present millisecond follow its states.
_OPEN_1, _OPEN_2 = 4 * BLOCK, 5 * BLOCK
STATE_SIZE = 6 * BLOCK


@kernel
def advance_opsin(
    constants: np.ndarray,
    expression: np.ndarray,
    states: np.ndarray,
    light: np.ndarray,
    rows: np.ndarray,
    steps: np.ndarray,
    lit_pa: np.ndarray,
    lit_ns: np.ndarray,
) -> None:
    """Add to the last two, shaped (ms, cell), under one opsin's part of an `Exposure`.

    `states` is shaped (block, state * BLOCK + cell), and is brought up to date. `lit_ns` may have
    no cells.
    """
    k = read_kinetics(constants)
    for block in range(len(states)):
        own, first = states[block], block * BLOCK
        for ms in range(len(steps)):
            before, after = light[rows[ms], 0, first:], light[rows[ms + 1], 0, first:]
            hill, count = light[rows[ms + 1], 1, first:], steps[ms]
            for i in range(2 * BLOCK):
                own[_OPEN_1 + i] = 0
            for step in range(count):
                for i in range(BLOCK):
                    c1, o1, c2, o2 = i, O1 * BLOCK + i, C2 * BLOCK + i, O2 * BLOCK + i
                    shares = own[c1], own[o1], own[c2], own[o2]
                    shares, first_open, second_open = opsin_step(
                        k, shares, before[i], after[i], hill[i], step, count
                    )
                    own[c1], own[o1], own[c2], own[o2] = shares
                    own[_OPEN_1 + i] += first_open
                    own[_OPEN_2 + i] += second_open
            strength, current, conductance = (
                expression[first:],
                lit_pa[ms, first:],
                lit_ns[ms, first:],
            )
            for i in range(BLOCK):
                current[i] += passed(k, own[_OPEN_1 + i], own[_OPEN_2 + i], strength[i])[0]
            for i in range(min(BLOCK, len(conductance))):
                conductance[i] += passed(k, own[_OPEN_1 + i], own[_OPEN_2 + i], strength[i])[1]
