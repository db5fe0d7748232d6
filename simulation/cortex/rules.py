"""Connection rules: how likely a target is to draw a source.

A score is `untuned(d) + tuned(d) * affinity`, where d is the horizontal distance and the
affinity, in [0, 1], compares the two cells' orientations or receptive fields.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simulation.compiled import inlined

#: The columns of a table of cells.
X_UM, Y_UM, ORIENTATION, PHASE, COSINE, SINE, FIELD_NORM = range(7)
COLUMNS = 7

#: Kinds of affinity.
BY_ORIENTATION, BY_FIELD, BY_GABOR = range(3)

_WIDTH_UM = 170.0
_ASPECT_SQUARED = 0.16
_WAVENUMBER = 2 * math.pi * 0.8 / 1000
_GABOR_FLOOR = 0.085
_LIKENESS_WIDTH = 1.3

Profile = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Rule:
    """Both profiles fall with distance in µm."""

    tuned: Profile
    kind: int
    parameter: float
    untuned: Profile = np.zeros_like


def _normal(sigma: float, scale: float = 1.0) -> Profile:
    return lambda x: scale * np.exp(-(x**2) / (2 * sigma**2)) / (sigma * math.sqrt(2 * math.pi))


def _sharpness(tuning_rad: float) -> float:
    return 1 / (2 * tuning_rad**2)


def hyperbolic(
    decay_per_um: float, plateau_um: float, *, likeness: int = 0, tuning_rad: float = math.inf
) -> Rule:
    """`likeness` 1 favours correlated receptive fields, and -1 anticorrelated ones."""

    def profile(distance_um: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(-decay_per_um * np.hypot(plateau_um, distance_um)))

    if likeness:
        return Rule(profile, BY_FIELD, float(likeness))
    return Rule(profile, BY_ORIENTATION, _sharpness(tuning_rad))


def long_range(local_um: float, far_um: float, far_weight: float, tuning_rad: float) -> Rule:
    peak = far_weight / (tuning_rad * math.sqrt(2 * math.pi))
    return Rule(_normal(far_um, peak), BY_ORIENTATION, _sharpness(tuning_rad), _normal(local_um))


def feedback(sigma_um: float, tuning_rad: float) -> Rule:
    return Rule(_normal(sigma_um), BY_ORIENTATION, _sharpness(tuning_rad))


def afferent(sign: int) -> Rule:
    """A Gabor field, sampled by ON (1) or OFF (-1) cells. The profile is its long axis."""
    return Rule(_normal(_WIDTH_UM / math.sqrt(_ASPECT_SQUARED)), BY_GABOR, float(sign))


@inlined
def field_overlap(cells: np.ndarray, i: int, others: np.ndarray, j: int) -> float:
    """The integral of the product of two Gabor fields, but for a constant factor.

    As in the reference, the stripes' normal lies along the orientation here, whereas it lies
    across it for the afferents. Lengths are in field widths, from the first cell's centre.
    """
    c1, s1, c2, s2 = cells[i, COSINE], cells[i, SINE], others[j, COSINE], others[j, SINE]
    mx = (others[j, X_UM] - cells[i, X_UM]) / _WIDTH_UM
    my = (others[j, Y_UM] - cells[i, Y_UM]) / _WIDTH_UM
    excess = 1 - _ASPECT_SQUARED
    sxx = 2 * _ASPECT_SQUARED + excess * (c1 * c1 + c2 * c2)
    syy = 2 * _ASPECT_SQUARED + excess * (s1 * s1 + s2 * s2)
    sxy = excess * (c1 * s1 + c2 * s2)
    inverse = 1 / (sxx * syy - sxy * sxy)
    along = c2 * mx + s2 * my
    bx = _ASPECT_SQUARED * mx + excess * along * c2
    by = _ASPECT_SQUARED * my + excess * along * s2
    sx, sy = (syy * bx - sxy * by) * inverse, (sxx * by - sxy * bx) * inverse
    separation = (mx - sx) * bx + (my - sy) * by
    k = _WAVENUMBER * _WIDTH_UM
    total = 0.0
    for sign in (1.0, -1.0):
        qx, qy = k * (c1 + sign * c2), k * (s1 + sign * s2)
        spread = (syy * qx * qx - 2 * sxy * qx * qy + sxx * qy * qy) * inverse
        angle = qx * sx + qy * sy + cells[i, PHASE] + sign * (others[j, PHASE] - k * along)
        total += math.exp(-0.5 * (separation + spread)) * math.cos(angle)
    return total * math.sqrt(inverse)


@inlined
def affinity(
    kind: int, parameter: float, targets: np.ndarray, i: int, sources: np.ndarray, j: int
) -> float:
    if kind == BY_ORIENTATION:
        difference = abs(targets[i, ORIENTATION] - sources[j, ORIENTATION])
        difference = min(difference, math.pi - difference)
        return math.exp(-parameter * difference * difference)
    if kind == BY_FIELD:
        norms = targets[i, FIELD_NORM] * sources[j, FIELD_NORM]
        correlation = field_overlap(targets, i, sources, j) / norms
        return math.exp(-((correlation - parameter) ** 2) / (2 * _LIKENESS_WIDTH**2))
    dx, dy = sources[j, X_UM] - targets[i, X_UM], sources[j, Y_UM] - targets[i, Y_UM]
    across = dy * targets[i, COSINE] - dx * targets[i, SINE]
    narrowing = math.exp(-(1 - _ASPECT_SQUARED) * across * across / (2 * _WIDTH_UM**2))
    stripe = parameter * math.cos(_WAVENUMBER * across + targets[i, PHASE])
    return narrowing * (max(stripe, 0.0) + _GABOR_FLOOR) / (1 + _GABOR_FLOOR)
