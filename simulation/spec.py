"""The choices that define a setup."""

import math
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args

import numpy as np

from simulation.errors import InputError
from simulation.maps import MAX_RATE_HZ, Grid, check_rates, check_shares

Emitter = Literal["point", "tile"]

#: The populations that have a depth, and so can be lit.
LIGHTABLE = ("L23E", "L23I")
#: The population whose spikes make an activity map.
MAPPED = "L23E"
#: The lightable population that inhibits it.
INTERNEURONS = "L23I"
UM_PER_DEGREE = 1000.0
LGN_MARGIN_UM = 0.5 * UM_PER_DEGREE
_FEWEST_CELLS = 20
#: Twice what the refractory period lets a mapped cell keep up.
_MAX_CELL_HZ = 1000
#: Cells lie at random, so a bin may have more than its share: by this many standard deviations.
_CROWDING = 6

#: Each numeric setting's label, and its least and greatest value.
NUMBERS: dict[str, tuple[str, float, float]] = {
    "sheet_um": ("Side of the sheet, µm", 500, 10_000),
    "density_per_mm2": ("Excitatory cells per mm² and layer", 100, 20_000),
    "seed": ("Seed", 0, 2**31 - 1),
    "led_count": ("LEDs per side", 8, 512),
    "led_pitch_um": ("LED pitch, µm", 10, 400),
    "max_intensity": ("Maximum intensity", 0.001, 100),
    "map_bins": ("Map bins per side", 12, 256),  # SSIM needs more bins than its window of 11
    "bin_um": ("Side of a bin, µm", 10, 400),
    "blank_ms": ("Blank, ms", 100, 2000),  # trials share one warm state, and need this long to part
    "trial_ms": ("Recorded, ms", 10, 2000),
    "light_on_ms": ("Light on at, ms", 0, 1999),
    "light_off_ms": ("Light off at, ms", 1, 2000),
}


def _label(name: str) -> str:
    return f'"{NUMBERS[name][0]}"'


@dataclass(frozen=True)
class SetupSpec:
    """The defaults are those of `small`."""

    sheet_um: float = 3000.0
    density_per_mm2: float = 1500.0  # of the excitatory cells of one layer
    seed: int = 1
    led_count: int = 80  # per side
    led_pitch_um: float = 30.0
    max_intensity: float = 1.0
    emitter: Emitter = "point"
    opsin_populations: tuple[str, ...] = ("L23E",)
    map_bins: int = 80  # per side
    bin_um: float = 30.0
    blank_ms: int = 150
    trial_ms: int = 150
    light_on_ms: int = 50
    light_off_ms: int = 100

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.name in NUMBERS:
                self._check_number(field.name, whole=field.type is int)
        if self.emitter not in get_args(Emitter):
            raise InputError(f"The emitter must be one of {', '.join(get_args(Emitter))}.")
        lit = self.opsin_populations
        if not (lit and isinstance(lit, tuple) and all(name in LIGHTABLE for name in lit)):
            raise InputError(
                f"The cells with the opsin must be one or more of {', '.join(LIGHTABLE)}."
            )
        if self.light_on_ms >= self.light_off_ms:
            raise InputError(
                f"{_label('light_on_ms')} must be less than {_label('light_off_ms')}, but they are "
                f"{self.light_on_ms} and {self.light_off_ms}."
            )
        if self.light_off_ms > self.trial_ms:
            raise InputError(
                f"{_label('light_off_ms')} cannot be more than {_label('trial_ms')}, but they are "
                f"{self.light_off_ms} and {self.trial_ms}."
            )

        for what, grid in (("map", self.grid), ("LED array", self.leds)):
            if (
                self.density_per_mm2 * (min(grid.side_um, self.sheet_um) / 1000) ** 2
                < _FEWEST_CELLS
            ):
                raise InputError(
                    f"The {what} covers almost no cells. Widen it, or raise the density."
                )

    def _check_number(self, name: str, *, whole: bool) -> None:
        value, (_, low, high) = getattr(self, name), NUMBERS[name]
        is_number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
        if not (is_number and low <= value <= high):
            kind = "a whole number" if whole else "a number"
            raise InputError(
                f"{_label(name)} must be {kind} from {low:.10g} to {high:.10g}, not {value!r}."
            )

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        if unknown := sorted(set(values) - {field.name for field in fields(cls)}):
            raise InputError(f"A setup has no setting named {', '.join(unknown)}.")
        settings: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in values.items()
        }
        return cls(**settings)

    @property
    def growth(self) -> tuple[float, float, int]:
        """All that decides the cortex."""
        return self.sheet_um, self.density_per_mm2, self.seed

    @property
    def leds(self) -> Grid:
        return Grid(self.led_count, self.led_pitch_um)

    @property
    def grid(self) -> Grid:
        return Grid(self.map_bins, self.bin_um)

    @property
    def field_deg(self) -> float:
        """The side of the LGN's field of view."""
        return (self.sheet_um + 2 * LGN_MARGIN_UM) / UM_PER_DEGREE

    @property
    def warnings(self) -> list[str]:
        """What is allowed, but may not be meant."""
        return [
            f"The {what} is {grid.side_um:g} µm wide, but the sheet is only {self.sheet_um:g} µm. "
            f"Beyond the sheet, {effect}."
            for what, grid, effect in (
                ("LED array", self.leds, "no cell lies under its LEDs"),
                ("map", self.grid, "its bins are always silent"),
            )
            if grid.side_um > self.sheet_um and not math.isclose(grid.side_um, self.sheet_um)
        ]

    @property
    def cells_per_bin(self) -> float:
        """Of the mapped population, on average."""
        return self.density_per_mm2 * (self.bin_um / 1000) ** 2

    @property
    def max_rate_hz(self) -> float:
        """A bin sums its cells' rates, and no trial can bring it above this."""
        most_cells = math.ceil(self.cells_per_bin + _CROWDING * math.sqrt(self.cells_per_bin))
        return max(MAX_RATE_HZ, float(most_cells * _MAX_CELL_HZ))

    def check_patterns(self, patterns: np.ndarray) -> np.ndarray:
        """Return one pattern or a stack as float32, or say why the prosthesis cannot show it."""
        self.leds.check_shape(patterns, "patterns")
        return np.ascontiguousarray(check_shares(patterns, "Patterns"), np.float32)

    def check_targets(self, targets_hz: np.ndarray) -> np.ndarray:
        """Return one target or a stack as float32, or say why it is not an activity map."""
        self.grid.check_shape(targets_hz, "targets")
        check_rates(targets_hz, self.max_rate_hz)
        return np.array(targets_hz, np.float32, order="C")


PRESETS = {
    "small": SetupSpec(),
    "thesis": SetupSpec(sheet_um=5000.0, led_count=110, map_bins=112),
    "tiny": SetupSpec(sheet_um=900.0, led_count=24, map_bins=24),
}
