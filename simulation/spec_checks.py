"""What a setup's settings may be."""

from dataclasses import fields
from typing import TYPE_CHECKING, Literal, get_args

from simulation.errors import InputError
from simulation.prosthesis.opsins import BLUE, RED

if TYPE_CHECKING:
    from simulation.spec import SetupSpec

Emitter = Literal["physical", "point", "tile"]
#: How each makes its light, for every page and export.
CONVENTIONS: dict[Emitter, str] = {
    "physical": "physical light",
    "point": "Mozaik's convention (point emitters)",
    "tile": "Mozaik's convention (tile emitters)",
}

#: The populations that have a depth, and so can be lit.
LIGHTABLE = ("L23E", "L23I")
MOST_SHIFT_UM = 2000
_FEWEST_CELLS = 20

#: Each numeric setting's label, and its least and greatest value.
NUMBERS: dict[str, tuple[str, float, float]] = {
    "sheet_um": ("Side of the sheet, µm", 500, 10_000),
    "density_per_mm2": ("Excitatory cells per mm² and layer", 100, 20_000),
    "seed": ("Seed", 0, 2**31 - 1),
    "led_count": ("LEDs per side", 8, 512),
    "led_pitch_um": ("LED pitch, µm", 10, 400),
    "led_size_um": ("Side of an LED, µm", 1, 400),
    "max_intensity": ("Maximum intensity", 0.001, 100),
    "efficiency": ("Share of the LEDs' power that is light", 0.001, 1),
    "gap_um": ("Gap from the surface, µm", 0, 500),
    "expressing": ("Share of cells that express", 0.01, 1),
    "expression_spread": ("Spread of expression", 0, 2),
    "map_bins": ("Map bins per side", 12, 256),  # SSIM needs more bins than its window of 11
    "bin_um": ("Side of a bin, µm", 10, 400),
    "blank_ms": ("Blank, ms", 100, 2000),  # trials share one warm state, and need this long to part
    "trial_ms": ("Recorded, ms", 10, 2000),
    "light_on_ms": ("Light on at, ms", 0, 1999),
    "light_off_ms": ("Light off at, ms", 1, 2000),
}


def _label(name: str) -> str:
    return f'"{NUMBERS[name][0]}"'


def _is_number(value: object, *, whole: bool = False) -> bool:
    return isinstance(value, int if whole else int | float) and not isinstance(value, bool)


def check_spec(spec: SetupSpec) -> None:
    for field in fields(spec):
        if field.name in NUMBERS and (field.default, getattr(spec, field.name)) != (None, None):
            _check_number(spec, field.name, whole=field.type is int)
    _check_array(spec)
    _check_opsins(spec)
    lit = spec.opsin_populations
    if not (lit and isinstance(lit, tuple) and all(name in LIGHTABLE for name in lit)):
        raise InputError(f"The cells with the opsin must be one or more of {', '.join(LIGHTABLE)}.")
    if spec.light_on_ms >= spec.light_off_ms:
        raise InputError(
            f"{_label('light_on_ms')} must be less than {_label('light_off_ms')}, but they are "
            f"{spec.light_on_ms} and {spec.light_off_ms}."
        )
    if spec.light_off_ms > spec.trial_ms:
        raise InputError(
            f"{_label('light_off_ms')} cannot be more than {_label('trial_ms')}, but they are "
            f"{spec.light_off_ms} and {spec.trial_ms}."
        )

    for what, grid in (("map", spec.grid), ("LED array", spec.leds)):
        if spec.density_per_mm2 * (min(grid.side_um, spec.sheet_um) / 1000) ** 2 < _FEWEST_CELLS:
            raise InputError(f"The {what} covers almost no cells. Widen it, or raise the density.")


def _check_array(spec: SetupSpec) -> None:
    if spec.emitter not in get_args(Emitter):
        raise InputError(f"The emitter must be one of {', '.join(get_args(Emitter))}.")
    if spec.led_face_um > spec.led_pitch_um:
        raise InputError(
            f"LEDs of {spec.led_face_um:g} µm do not fit at a pitch of {spec.led_pitch_um:g} µm."
        )
    if not spec.is_physical and (spec.gap_um or spec.led_face_um != spec.led_pitch_um):
        raise InputError("Only the physical emitter has a size of LED, or a gap.")
    shift = spec.shift_um
    if not (
        isinstance(shift, tuple)
        and len(shift) == 2
        and all(_is_number(um) and abs(um) <= MOST_SHIFT_UM for um in shift)
    ):
        raise InputError(
            f"The array's shift is two numbers, x and y, each of {MOST_SHIFT_UM} µm at most."
        )


def _check_opsins(spec: SetupSpec) -> None:
    if len(set(spec.wavelengths_nm)) < len(spec.opsins):
        raise InputError(
            f"Both opsins answer best to {spec.wavelengths_nm[0]} nm, so no light could drive "
            f"them apart. Pair one for {RED} nm with one for {BLUE} nm."
        )


def _check_number(spec: SetupSpec, name: str, *, whole: bool) -> None:
    value, (_, low, high) = getattr(spec, name), NUMBERS[name]
    if not (_is_number(value, whole=whole) and low <= value <= high):
        kind = "a whole number" if whole else "a number"
        raise InputError(
            f"{_label(name)} must be {kind} from {low:.10g} to {high:.10g}, not {value!r}."
        )
