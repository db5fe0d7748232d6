"""The five-state channelrhodopsin of Mozaik's optogenetic stimulator (January 2025).

For one step of light the current depends on flux and time alone, so it is tabulated.
"""

from typing import Any

import numpy as np

from simulation.compiled import inlined, kernel

_C1, _O1, _C2, _O2, _S = range(5)
#: From, to, the rate per ms in the dark, and the rate per ms and photon/s/cm².
_TRANSITIONS = (
    (_C1, _O1, 0.0, 5.4965e-18),
    (_C2, _O2, 0.0, 3.59865e-18),
    (_C1, _C2, 0.0, 9.68e-20),
    (_C2, _C1, 1e-7, 7.19e-19),
    (_O1, _C1, 0.125, 0.0),
    (_O2, _C2, 0.015, 0.0),
    (_O2, _S, 1e-4, 0.0),
    (_S, _C1, 3e-6, 0.0),
)
_START = (0.2, 0.0, 0.8, 0.0, 0.0)
_CURRENT_PA = (0.0, 24 * 17.2, 0.0, 24 * 2.9, 0.0)

# Column k of a table is for the flux _KNEE * (exp(k / _PER_FOLD) - 1): from 0 to over 1e21.
_KNEE, _PER_FOLD, _FLUXES = 1e13, 16, 300
_RAMP_PIECES = 10


def tabulate_currents(trial_ms: int, light_on_ms: int, light_off_ms: int) -> np.ndarray:
    """Currents in pA, shaped (ms, flux). Light ramps over the millisecond before each change."""
    from scipy.linalg import expm  # slow to import, and needed only to build a setup

    dark, lit = np.zeros((2, 5, 5))
    for origin, goal, rate, rate_per_flux in _TRANSITIONS:
        dark[[goal, origin], origin] += rate, -rate
        lit[[goal, origin], origin] += rate_per_flux, -rate_per_flux
    flux = _KNEE * np.expm1(np.arange(_FLUXES) / _PER_FOLD)[:, None, None]

    def one_millisecond(before: bool, after: bool) -> np.ndarray:
        pieces = 1 if before == after else _RAMP_PIECES
        propagator = np.eye(5)
        for piece in range(pieces):
            level = before + (after - before) * (piece + 0.5) / pieces
            propagator = expm((dark + level * flux * lit) / pieces) @ propagator
        return propagator

    propagators = {(a, b): one_millisecond(a, b) for a in (False, True) for b in (False, True)}
    light = [light_on_ms <= ms < light_off_ms for ms in range(trial_ms + 1)]
    states = np.tile(_START, (_FLUXES, 1))[..., None]
    table = np.empty((trial_ms, _FLUXES), np.float32)
    for ms in range(trial_ms):
        table[ms] = states[..., 0] @ _CURRENT_PA
        states = propagators[light[ms], light[ms + 1]] @ states
    return table


def table_places(flux: np.ndarray) -> np.ndarray:
    """Each flux, in photons/s/cm², as a fractional column of a table."""
    return np.asarray(np.minimum(np.log1p(flux / _KNEE) * _PER_FOLD, _FLUXES - 1.001), np.float32)


@inlined
def current_at(table: np.ndarray, ms: int, place: Any) -> Any:
    column = np.uint32(place)
    below, above = table[ms, column], table[ms, np.uint32(column + 1)]
    return below + (place - np.float32(column)) * (above - below)


@kernel
def look_up_currents(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Currents in pA, shaped (ms, cell)."""
    currents = np.empty((len(table), len(places)), np.float32)
    for ms in range(len(table)):
        if table[ms, -1] == 0:  # before the light
            currents[ms] = 0
            continue
        for cell in range(len(places)):
            currents[ms, cell] = current_at(table, ms, places[cell])
    return currents
