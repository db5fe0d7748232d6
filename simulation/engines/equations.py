"""One step of each neuron and synapse, as branch-free float32 code for any processor."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, int32, uint32, uint64

from simulation.compiled import inlined
from simulation.cortex.model import STEP_MS, STEPS_PER_MS, Adex, NoisyLif

#: Synaptic input is summed in these units, as integers, so the order of arrival cannot matter.
QUANTA_PER_NS = 65536
_TINY = 1e-12  # added to whatever decays, since denormal numbers are slow


class Constants(NamedTuple):
    """A neuron's parameters, folded for one step. A `NoisyLif` uses the first eight."""

    rest: Any
    threshold: Any
    reset: Any
    refractory_steps: Any
    leak: Any
    mv_per_pa: Any
    bias: Any
    noise: Any
    slope: Any = 0.0
    exponent_scale: Any = 0.0
    exponent_shift: Any = 0.0
    adaptation: Any = 0.0
    adaptation_jump: Any = 0.0
    adaptation_rate: Any = 0.0
    excitatory_decay: Any = 0.0
    inhibitory_decay: Any = 0.0
    excitatory_quantum: Any = 0.0
    inhibitory_quantum: Any = 0.0
    excitatory_reversal: Any = 0.0
    inhibitory_reversal: Any = 0.0


@inlined
def read_constants(c: np.ndarray) -> Constants:
    """Copy a row to registers. Left in memory, it would be reloaded for every cell."""
    return Constants(
        c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9],
        c[10], c[11], c[12], c[13], c[14], c[15], c[16], c[17], c[18], c[19],
    )  # fmt: skip


def _step_mean(tau_ms: float) -> float:
    """The mean over one step of an exponential decay from 1."""
    return -math.expm1(-STEP_MS / tau_ms) * tau_ms / STEP_MS


def fold_constants(neuron: Adex | NoisyLif) -> Constants:
    membrane_ms = neuron.capacitance_pf / neuron.leak_ns
    mv_per_pa = STEP_MS / neuron.capacitance_pf
    refractory_steps = round(neuron.refractory_ms * STEPS_PER_MS)
    shared = (
        neuron.rest_mv,
        neuron.threshold_mv,
        neuron.reset_mv,
        refractory_steps,
        neuron.leak_ns,
    )
    if isinstance(neuron, NoisyLif):
        return Constants(
            *shared, mv_per_pa * _step_mean(membrane_ms), neuron.bias_pa, neuron.noise_pa
        )
    # The mean allows for the leak, which acts on the exponential rise within the step.
    log_rate = math.log(STEP_MS / membrane_ms * _step_mean(membrane_ms))
    return Constants(
        *shared,
        mv_per_pa=mv_per_pa,
        bias=0.0,
        noise=0.0,
        slope=neuron.slope_mv,
        exponent_scale=1 / (16 * neuron.slope_mv),
        exponent_shift=(log_rate - neuron.threshold_mv / neuron.slope_mv) / 16,
        adaptation=neuron.adaptation_ns,
        adaptation_jump=neuron.adaptation_jump_pa * _step_mean(neuron.adaptation_tau_ms),
        adaptation_rate=-math.expm1(-STEP_MS / neuron.adaptation_tau_ms),
        excitatory_decay=math.exp(-STEP_MS / neuron.excitatory_tau_ms),
        inhibitory_decay=math.exp(-STEP_MS / neuron.inhibitory_tau_ms),
        excitatory_quantum=_step_mean(neuron.excitatory_tau_ms) / QUANTA_PER_NS,
        inhibitory_quantum=_step_mean(neuron.inhibitory_tau_ms) / QUANTA_PER_NS,
        excitatory_reversal=neuron.excitatory_reversal_mv,
        inhibitory_reversal=neuron.inhibitory_reversal_mv,
    )


@inlined
def _exp_of_16(y: Any) -> Any:
    """exp(16 y), for y up to a little over 0. Below -1 it is as good as 0."""
    y = min(max(y, float32(-1)), float32(0.1))
    p = float32(1 / 6) + y * float32(1 / 24)
    p = float32(1) + y * (float32(1) + y * (float32(0.5) + y * p))
    p = p * p
    p = p * p
    p = p * p
    return p * p


@inlined
def conductance_step(mean: Any, quanta: Any, decay: Any, quantum: Any) -> Any:
    """A conductance's mean over this step, from its mean over the last and new input."""
    return mean * decay + float32(_TINY) + float32(quanta) * quantum


@inlined
def adex_drift(
    c: Constants, v: Any, w: Any, ge: Any, gi: Any, current: Any, opened: Any
) -> tuple[Any, Any]:
    """First part of a step: the potential's change by its linear terms, and the new adaptation.

    `opened` is the opsins' conductance, and `current` has what that would pass at 0 mV.
    """
    half = float32(0.5)
    w_change = (c.adaptation * (v - c.rest) - w) * c.adaptation_rate
    drive = current - opened * v - (w + half * w_change) + c.leak * (c.rest - v)
    drive += ge * (c.excitatory_reversal - v) + gi * (c.inhibitory_reversal - v)
    z = (c.leak + opened + ge + gi) * c.mv_per_pa
    return drive * c.mv_per_pa / (float32(1) + z * (half + z * float32(1 / 12))), w + w_change


@inlined
def adex_runaway(c: Constants, v: Any, drift: Any) -> Any:
    """Second part: the step's length over the time that the exponential term needs to diverge."""
    # Over a step that drifts by a slopes, the term averages exp(a / 2) * sinh(a / 2) / (a / 2)
    # times its first value. The cubic is the logarithm of the last two factors.
    a = abs(drift) * (float32(16) * c.exponent_scale)
    capped = min(a, float32(12))
    shift = c.exponent_shift + a * capped * (float32(1 / 384) - capped * float32(9.2e-5))
    return _exp_of_16((v + float32(0.5) * drift) * c.exponent_scale + shift)


@inlined
def adex_finish(
    c: Constants, v: Any, w: Any, wait: Any, drift: Any, runaway: Any
) -> tuple[Any, Any, Any, Any]:
    """Last part: potential, adaptation, refractory steps left, and whether the cell fired.

    The exponential term has a closed form, a rise of -slope * log(1 - runaway), so spikes do not
    lag as they do under Euler's method. The polynomial for it holds up to 1/2, beyond which the
    cell fires in the next step anyway.
    """
    one = float32(1)
    tail = float32(0.5) + runaway * (float32(0.29) + runaway * float32(0.51))
    rise = c.slope * runaway * (one + runaway * tail)
    held = wait > float32(0)
    fired = (runaway >= one) & (not held)
    v = c.reset if held | fired else v + drift + rise
    w += c.adaptation_jump if fired else float32(_TINY)
    return v, w, c.refractory_steps if fired else max(wait - one, float32(-1)), fired


@inlined
def lif_step(c: Constants, v: Any, wait: Any, current: Any, noise: Any) -> tuple[Any, Any, Any]:
    """Return potential, refractory steps left, and whether the cell fired."""
    v += (current + c.bias + c.noise * noise + c.leak * (c.rest - v)) * c.mv_per_pa
    held = wait > float32(0)
    fired = (v >= c.threshold) & (not held)
    v = c.reset if held | fired else v
    return v, c.refractory_steps if fired else max(wait - float32(1), float32(-1)), fired


@inlined
def step_key(key: Any, step: Any) -> Any:
    """64 fresh bits for one step of one trial (SplitMix64)."""
    z = uint64(key) + uint64(step) * uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


@inlined
def _stir(bits: Any, shift: Any, factor: Any) -> Any:
    return uint32(uint32(bits ^ uint32(bits >> uint32(shift))) * uint32(factor))


@inlined
def normal(key: Any, cell: Any) -> Any:
    """A standard normal number that depends on a step's key and a cell alone.

    Four hashed bytes are summed, and a cubic restores the Gaussian's variance and kurtosis. The
    hash's shifts and factors are those that Chris Wellons found for triple32.
    """
    bits = uint32(uint32(cell) + uint32(key & uint64(0xFFFFFFFF)))
    bits = uint32(_stir(bits, 17, 0xED5AD4BB) ^ uint32(key >> uint64(32)))
    bits = _stir(_stir(bits, 11, 0xAC4C1B51), 15, 0x31848BAB)
    bits = uint32(bits ^ uint32(bits >> uint32(14)))
    mask = uint32(0x00FF00FF)
    pairs = uint32(uint32(bits & mask) + uint32(uint32(bits >> uint32(8)) & mask))
    total = int32(uint32(pairs & uint32(0xFFFF)) + uint32(pairs >> uint32(16)))
    z = (float32(total) - float32(510)) * float32(1 / 147.8005)
    return z * (float32(0.949033) + float32(0.018642) * z * z)


@inlined
def release_step(
    ready: Any, active: Any, interval_ms: Any, release: Any, recovery_ms: Any, inactivation_ms: Any
) -> tuple[Any, Any, Any]:
    """A spike at a depressing synapse: the new ready and active shares, and the release."""
    one = float32(1)
    inactivated = one - math.exp(-interval_ms / inactivation_ms)
    recovered = one - math.exp(-interval_ms / recovery_ms)
    both = (recovery_ms * recovered - inactivation_ms * inactivated) / (
        recovery_ms - inactivation_ms
    )
    ready += (one - ready - active) * recovered + active * both
    released = release * ready
    return ready - released, active * (one - inactivated) + released, released
