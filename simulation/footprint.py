"""How much memory a setup takes."""

from simulation.cortex import lsv1m
from simulation.cortex.build import plan_populations
from simulation.prosthesis.light import LightTable
from simulation.spec import SetupSpec

_BASE_BYTES = 300e6
_BYTES_PER_CONTACT = 10  # five, held twice while projections are joined
_BYTES_PER_BEAM = 32  # per LED that reaches a cell, while the flux matrix is assembled


def build_bytes(spec: SetupSpec, light: LightTable) -> float:
    """An upper estimate of the memory that building and running a setup takes."""
    counts = {p.name: p.count for p in plan_populations(spec.sheet_um, spec.density_per_mm2)}
    contacts = sum(
        counts[p.projection.target]
        * (p.contacts + p.per_afferent * max(lsv1m.AFFERENTS.get(p.projection.target, (0,))))
        for p in lsv1m.PATHWAYS
    )
    lit = sum(counts[name] for name in spec.opsin_populations)
    beams = lit * min(light.radius_um[-1] / spec.led_pitch_um + 2, spec.led_count) ** 2
    currents = 8 * lit * spec.trial_ms
    return float(_BASE_BYTES + _BYTES_PER_CONTACT * contacts + _BYTES_PER_BEAM * beams + currents)
