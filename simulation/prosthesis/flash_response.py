"""ChrimsonR's exact answer to one flash, by matrix exponentials.

A setup under Mozaik's conventions has it in its fingerprint, so not a bit of it may change.
"""

import numpy as np

from simulation.prosthesis.kinetics import C1, C2, O1, O2, SLOW
from simulation.prosthesis.opsins import CHRIMSON_R

_K, _START = CHRIMSON_R.kinetics, (0.2, 0.0, 0.8, 0.0, 0.0)
#: From, to, the rate per ms in the dark, and the rate per ms and photon/s/cm².
_TRANSITIONS = (
    (C1, O1, 0.0, _K.lit_c1_o1),
    (C2, O2, 0.0, _K.lit_c2_o2),
    (C1, C2, 0.0, _K.lit_c1_c2),
    (C2, C1, _K.c2_c1, _K.lit_c2_c1),
    (O1, C1, _K.o1_c1, 0.0),
    (O2, C2, _K.o2_c2, 0.0),
    (O2, SLOW, _K.o2_slow, 0.0),
    (SLOW, C1, _K.slow_c1, 0.0),
)
#: In photons/s/cm², from 0 to over 1e21.
FLUXES = 1e13 * np.expm1(np.arange(300) / 16)
_RAMP_PIECES = 10


def flash_response_pa(trial_ms: int, light_on_ms: int, light_off_ms: int) -> np.ndarray:
    """Shaped (ms, flux). Light ramps over the millisecond before each change."""
    from scipy.linalg import expm  # slow to import, and needed only to build a setup

    dark, lit = np.zeros((2, 5, 5))
    for origin, goal, rate, rate_per_flux in _TRANSITIONS:
        dark[[goal, origin], origin] += rate, -rate
        lit[[goal, origin], origin] += rate_per_flux, -rate_per_flux
    flux = FLUXES[:, None, None]

    def one_millisecond(before: bool, after: bool) -> np.ndarray:
        pieces = 1 if before == after else _RAMP_PIECES
        propagator = np.eye(5)
        for piece in range(pieces):
            level = before + (after - before) * (piece + 0.5) / pieces
            propagator = expm((dark + level * flux * lit) / pieces) @ propagator
        return propagator

    propagators = {(a, b): one_millisecond(a, b) for a in (False, True) for b in (False, True)}
    light = [light_on_ms <= ms < light_off_ms for ms in range(trial_ms + 1)]
    states = np.tile(_START, (len(FLUXES), 1))[..., None]
    table = np.empty((trial_ms, len(FLUXES)), np.float32)
    for ms in range(trial_ms):
        table[ms] = states[..., 0] @ (0.0, _K.o1_pa, 0.0, _K.o2_pa, 0.0)
        states = propagators[light[ms], light[ms + 1]] @ states
    return table
