"""Parameters of LSV1M, the large-scale model of cat V1 by Antolík and colleagues.

The values are those of the CSNG-MFF/mozaik-models repository (LSV1M).
"""

from dataclasses import dataclass, replace

from simulation.cortex.model import Adex, NoisyLif, Projection
from simulation.cortex.rules import Rule, afferent, feedback, hyperbolic, long_range

LGN_DENSITY_PER_MM2 = 200.0
INHIBITORY_SHARE = 0.25
LAYER_23_DEPTH_UM = (100.0, 400.0)
CONDUCTION_UM_PER_MS = 300.0

EXCITATORY = Adex(
    capacitance_pf=32.0,
    leak_ns=4.0,
    rest_mv=-80.0,
    threshold_mv=-57.0,
    reset_mv=-60.0,
    refractory_ms=2.0,
    slope_mv=0.8,
    adaptation_ns=-0.8,
    adaptation_jump_pa=80.0,
    adaptation_tau_ms=1.0,
    excitatory_tau_ms=1.5,
    inhibitory_tau_ms=4.2,
    excitatory_reversal_mv=0.0,
    inhibitory_reversal_mv=-80.0,
    peak_mv=-40.0,
)
INHIBITORY = replace(
    EXCITATORY,
    capacitance_pf=30.0,
    leak_ns=30.0 / 9.0,
    rest_mv=-78.0,
    threshold_mv=-58.0,
    refractory_ms=0.5,
    adaptation_ns=0.0,
    adaptation_jump_pa=0.0,
)
# The bias is the retinal filter's answer to a blank screen.
LGN_ON = NoisyLif(
    capacitance_pf=290.0,
    leak_ns=29.0,
    rest_mv=-70.0,
    threshold_mv=-57.0,
    reset_mv=-70.0,
    refractory_ms=2.0,
    bias_pa=59.7,
    noise_pa=3000.0,
)
LGN_OFF = replace(LGN_ON, bias_pa=-59.7)

#: A layer 4 cell draws its number of ON afferents, which is also that of OFF, from this range.
AFFERENTS = {"L4E": (45, 95), "L4I": (56, 84)}


@dataclass(frozen=True)
class Connection:
    """How to wire a projection. A target draws `contacts + per_afferent * afferents` sources."""

    projection: Projection
    rule: Rule
    contacts: int
    delay_ms: float
    conducted: bool = True  # whether distance adds to the delay
    per_afferent: int = 0
    delay_jitter_ms: float = 0.0


def _excites(source: str, target: str, weight_ns: float, recovery_ms: float = 30) -> Projection:
    return Projection(source, target, "excitatory", weight_ns, recovery_ms)


def _inhibits(source: str, target: str, recovery_ms: float) -> Projection:
    return Projection(source, target, "inhibitory", 1.0, recovery_ms)


# fmt: off
CONNECTIONS = (
    *(
        Connection(_excites(source, target, 1.2, 125), afferent(sign), 0, delay_ms,
                conducted=False, per_afferent=1, delay_jitter_ms=1.0)
        for source, sign in (("LGN_ON", 1), ("LGN_OFF", -1))
        for target, delay_ms in (("L4E", 1.4), ("L4I", 0.5))
    ),
    Connection(_excites("L4E", "L4E", 0.18), hyperbolic(0.013944, 207.76, likeness=1), 640, 1.4,
            per_afferent=-2),
    Connection(_excites("L4E", "L4I", 0.22), hyperbolic(0.014827, 191.84, likeness=1), 384, 0.5,
            per_afferent=-2),
    Connection(_inhibits("L4I", "L4E", 70), hyperbolic(0.012614, 237.54, likeness=-1), 200, 1.0),
    Connection(_inhibits("L4I", "L4I", 70), hyperbolic(0.011907, 256.43, likeness=-1), 120, 1.0),
    Connection(_excites("L4E", "L23E", 1.0), hyperbolic(0.017452, 154.45, tuning_rad=1.3), 404, 1.4,
            conducted=False),
    Connection(_excites("L4E", "L23I", 1.0), hyperbolic(0.019761, 131.56, tuning_rad=1.3), 242, 0.5,
            conducted=False),
    Connection(_excites("L23E", "L23E", 0.18), long_range(270, 1000, 4, 1.3), 1435, 1.4),
    Connection(_excites("L23E", "L23I", 0.35), long_range(270, 1000, 4, 1.3), 861, 0.5),
    Connection(_inhibits("L23I", "L23E", 30), hyperbolic(0.014948, 189.59), 460, 1.0),
    Connection(_inhibits("L23I", "L23I", 30), hyperbolic(0.015001, 188.61), 276, 1.0),
    Connection(_excites("L23E", "L4E", 0.18, 20), feedback(100, 1.3), 160, 1.4, conducted=False),
    Connection(_excites("L23E", "L4I", 0.22, 20), feedback(100, 3.0), 96, 0.5, conducted=False),
)
# fmt: on
