"""ChrimsonR, as the five-state model of Mozaik's optogenetic stimulator (January 2025).

Light is given once a millisecond, and ramps from one value to the next. A millisecond's current is
that at the end of its ramp. The steps are branch-free float32 code for any processor.
"""

from typing import Any

import numpy as np
from numpy import float32

from simulation.compiled import inlined, kernel
from simulation.cortex.model import BLOCK

#: Two closed and two open states. What is in none of them is in a fifth, which is slow to leave.
C1, O1, C2, O2, SLOW = range(5)
START = (0.2, 0.0, 0.8, 0.0, 0.0)
O1_PA, O2_PA = 24 * 17.2, 24 * 2.9
#: Rates per ms and photon/s/cm².
LIT_C1_O1, LIT_C2_O2, LIT_C1_C2, LIT_C2_C1 = 5.4965e-18, 3.59865e-18, 9.68e-20, 7.19e-19
#: Rates per ms.
C2_C1, O1_C1, O2_C2, O2_SLOW, SLOW_C1 = 1e-7, 0.125, 0.015, 1e-4, 3e-6

#: More light would raise the current by under 0.2%, and only shorten the steps.
SATURATING_FLUX = 2e19
_MOST_RATE_PER_STEP = 0.45
_CLOSED = 1e-20  # below this an open share counts as none, since denormal numbers are slow


def steps_per_ms(peak_flux: np.ndarray) -> np.ndarray:
    """How many keep the error well under 1%."""
    fastest = (LIT_C1_O1 + LIT_C1_C2) * peak_flux + O1_C1
    return np.asarray(np.ceil(fastest / _MOST_RATE_PER_STEP), np.int32)


def state_after_darkness(duration_ms: int) -> np.ndarray:
    """The four shares of an opsin that has had no light yet."""
    moved = -START[C2] * np.expm1(-C2_C1 * duration_ms)
    return np.array([START[C1] + moved, 0, START[C2] - moved, 0], np.float32)


@inlined
def _flow(flux: Any, c1: Any, o1: Any, c2: Any, o2: Any) -> tuple[Any, Any, Any, Any]:
    """How fast each share changes, per ms."""
    first = float32(LIT_C1_O1) * flux * c1 - float32(O1_C1) * o1
    second = float32(LIT_C2_O2) * flux * c2 - float32(O2_C2) * o2
    back = (float32(LIT_C2_C1) * flux + float32(C2_C1)) * c2 - float32(LIT_C1_C2) * flux * c1
    woken = float32(SLOW_C1) * (float32(1) - c1 - o1 - c2 - o2)
    return back + woken - first, first, -back - second, second - float32(O2_SLOW) * o2


@inlined
def opsin_step(
    c1: Any, o1: Any, c2: Any, o2: Any, before: Any, after: Any, step: Any, steps: Any
) -> tuple[Any, Any, Any, Any]:
    """One of the `steps` of a millisecond's ramp in flux, by Ralston's third-order method."""
    h = float32(1) / float32(steps)
    rise, half, most = (after - before) * h, float32(0.5) * h, float32(0.75) * h
    flux = before + float32(step) * rise
    a = _flow(flux, c1, o1, c2, o2)
    b = _flow(
        flux + float32(0.5) * rise,
        c1 + half * a[0], o1 + half * a[1], c2 + half * a[2], o2 + half * a[3],
    )  # fmt: skip
    c = _flow(
        flux + float32(0.75) * rise,
        c1 + most * b[0], o1 + most * b[1], c2 + most * b[2], o2 + most * b[3],
    )  # fmt: skip
    x, y, z = float32(2 / 9) * h, float32(3 / 9) * h, float32(4 / 9) * h
    o1 += x * a[1] + y * b[1] + z * c[1]
    o2 += x * a[3] + y * b[3] + z * c[3]
    return (
        c1 + (x * a[0] + y * b[0] + z * c[0]),
        o1 if o1 > float32(_CLOSED) else float32(0),
        c2 + (x * a[2] + y * b[2] + z * c[2]),
        o2 if o2 > float32(_CLOSED) else float32(0),
    )


@inlined
def opsin_current_pa(o1: Any, o2: Any) -> Any:
    return float32(O1_PA) * o1 + float32(O2_PA) * o2


@kernel
def advance_opsins(
    states: np.ndarray, fluxes: np.ndarray, rows: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """Currents in pA, shaped (ms, cell), under the fields of an `Exposure`.

    `states` is shaped (block, state * BLOCK + cell), and is brought up to date.
    """
    currents_pa = np.empty((len(steps), fluxes.shape[1]), np.float32)
    for block in range(len(states)):
        own, first = states[block], block * BLOCK
        for ms in range(len(steps)):
            before, after = fluxes[rows[ms], first:], fluxes[rows[ms + 1], first:]
            count, current = steps[ms], currents_pa[ms, first:]
            for step in range(count):
                for i in range(BLOCK):
                    c1, o1, c2, o2 = i, O1 * BLOCK + i, C2 * BLOCK + i, O2 * BLOCK + i
                    own[c1], own[o1], own[c2], own[o2] = opsin_step(
                        own[c1], own[o1], own[c2], own[o2], before[i], after[i], step, count
                    )
            for i in range(BLOCK):
                current[i] = opsin_current_pa(own[O1 * BLOCK + i], own[O2 * BLOCK + i])
    return currents_pa
