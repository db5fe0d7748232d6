"""How much the LEDs warm the cortex, by Pennes's equation.

All their electrical power ends as heat at the surface of a half-space that is insulated above and
cooled by blood. The equation is linear, so warming is a convolution of the LEDs' heat.
"""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy import fft

from simulation.light import Light
from simulation.maps import Grid

CONDUCTIVITY_W_PER_M_K = 0.53
PERFUSION_PER_S = 0.0085
#: Of brain, and taken for blood too: 1046 kg/m³ times 3630 J/kg/K.
_CAPACITY_J_PER_M3_K = 1046 * 3630
#: A disc of this radius warms its centre as much as a square of side 1 does.
_DISC_PER_SIDE = 2 * math.asinh(1) / math.pi
#: A film is averaged over at least this long, and longer if it would have more values than these.
_SHORTEST_MS, _MOST_VALUES = 10, 2**21


def decay_per_m(cycles_per_s: float = 0) -> complex:
    """How fast warming falls off with distance, beyond 1 / r, for heat that varies at that rate."""
    rate_per_s = PERFUSION_PER_S + 2j * math.pi * cycles_per_s
    return complex(np.sqrt(rate_per_s * _CAPACITY_J_PER_M3_K / CONDUCTIVITY_W_PER_M_K))


def _spectrum(leds: Grid, face_um: float, decay: complex) -> np.ndarray:
    """Of the °C under each LED per mW at one, on a grid so wide that nothing wraps around."""
    side = 2 * fft.next_fast_len(leds.count)
    axis_m = np.arange(side // 2 + 1) * leds.pitch_um * 1e-6
    apart_m, face_m = np.hypot(axis_m[:, None], axis_m), face_um * 1e-6
    apart_m[0, 0] = 1
    response = np.exp(-decay * apart_m) / (2 * math.pi * apart_m)
    response[0, 0] = (1 - np.exp(-decay * _DISC_PER_SIDE * face_m)) / (decay * face_m**2)
    quarter = fft.dctn(response * 1e-3 / CONDUCTIVITY_W_PER_M_K, 1)
    return np.pad(quarter.astype(np.complex64), (0, side // 2 - 1), "reflect")


@lru_cache(maxsize=8)
def steady_spectrum(leds: Grid, face_um: float) -> np.ndarray:
    """For `rfft2`, with zeros added up to its number of rows."""
    spectrum = _spectrum(leds, face_um, decay_per_m()).real
    return np.ascontiguousarray(spectrum[:, : len(spectrum) // 2 + 1])


def held_warming_c(heat_mw: np.ndarray, leds: Grid, face_um: float) -> np.ndarray:
    """Under each LED, if each gave off that heat for good. It takes a stack too."""
    shape = (len(spectrum := steady_spectrum(leds, face_um)),) * 2
    warming_c = fft.irfft2(fft.rfft2(heat_mw, shape) * spectrum, shape)
    return np.asarray(warming_c[..., : leds.count, : leds.count])


def film_warming_c(light: Light, heat_mw: np.ndarray, leds: Grid, face_um: float) -> np.ndarray:
    """The highest under each LED, if the film ran on for good. `heat_mw` is of each colour."""
    parts = max(min(light.duration_ms // _SHORTEST_MS, _MOST_VALUES // leds.count**2), 1)
    edges_ms = np.linspace(0, light.duration_ms, parts + 1).round().astype(int)
    heats_mw = [np.tensordot(heat_mw, light.mean_drives(*part), 1) for part in pairwise(edges_ms)]
    # Parts differ by a millisecond, and are taken for equal, so each must keep its share of heat.
    weights = np.diff(edges_ms) * parts / light.duration_ms
    waves = fft.rfft(np.float32(np.array(heats_mw) * weights[:, None, None]), axis=0)
    for number, wave in enumerate(waves):
        spectrum = _spectrum(leds, face_um, decay_per_m(number * 1000 / light.duration_ms))
        wave[:] = fft.ifft2(fft.fft2(wave, spectrum.shape) * spectrum)[: leds.count, : leds.count]
    return np.asarray(fft.irfft(waves, parts, axis=0).max(0))
