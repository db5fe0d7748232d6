"""How much memory a setup takes."""

from simulation.cortex import lsv1m
from simulation.cortex.build import plan_populations
from simulation.prosthesis.physical import stencil_shape
from simulation.prosthesis.spread import LightTable
from simulation.spec import SetupSpec

_BASE_BYTES = 300e6
_BYTES_PER_CONTACT = 10  # five, held twice while projections are joined
_BYTES_PER_BEAM = 32  # per LED that reaches a cell, while the flux matrix is assembled
_BYTES_PER_TAP = 1000  # of the stencils of one depth, for up to a hundred depths held twice


def _counts(spec: SetupSpec) -> dict[str, int]:
    return {p.name: p.count for p in plan_populations(spec.sheet_um, spec.density_per_mm2)}


def prosthesis_bytes(spec: SetupSpec, light: LightTable) -> float:
    """An upper estimate of the memory that putting it on a cortex takes."""
    if spec.is_physical:
        places, width = stencil_shape(spec, light)
        return float(_BYTES_PER_TAP * len(spec.opsins) * (places * width) ** 2)
    lit = sum(_counts(spec)[name] for name in spec.opsin_populations)
    beams = (
        len(spec.opsins)
        * lit
        * min(light.radius_um[-1] / spec.led_pitch_um + 2, spec.led_count) ** 2
    )
    return float(_BYTES_PER_BEAM * beams)


def build_bytes(spec: SetupSpec, light: LightTable) -> float:
    """An upper estimate of the memory that building and running a setup takes."""
    counts = _counts(spec)
    contacts = sum(
        counts[p.projection.target]
        * (p.contacts + p.per_afferent * max(lsv1m.AFFERENTS.get(p.projection.target, (0,))))
        for p in lsv1m.CONNECTIONS
    )
    return _BASE_BYTES + _BYTES_PER_CONTACT * contacts + prosthesis_bytes(spec, light)
