"""The choices that define a setup."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, asdict, dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from simulation.errors import InputError
from simulation.maps import MAX_RATE_HZ, Grid, check_rates, check_shares, sampling_matrix
from simulation.prosthesis.opsins import BLUE, OPSINS, RED, FourState, Opsin, chosen_opsin
from simulation.prosthesis.spread import SOURCE_FLUX, irradiance_mw_per_mm2
from simulation.spec_checks import CONVENTIONS, Emitter, check_spec

#: The population whose spikes make an activity map.
MAPPED = "L23E"
#: The lightable population that inhibits it.
INTERNEURONS = "L23I"
#: The settings that decide the cortex.
GROWTH = ("sheet_um", "density_per_mm2", "seed")
UM_PER_DEGREE = 1000.0
LGN_MARGIN_UM = 0.5 * UM_PER_DEGREE
#: Twice what the refractory period lets a mapped cell keep up.
_MAX_CELL_HZ = 1000
#: Cells lie at random, so a bin may have more than its share: by this many standard deviations.
_CROWDING = 6
#: The default limit on warming under physical light, to which implants are commonly held.
MAX_WARMING_C = 2.0
#: About what share of each colour's physical light reaches layer 2/3.
_SHARE_AT_CELLS = {RED: 0.6, BLUE: 0.35}


class Colour(NamedTuple):
    opsin: str
    wavelength_nm: int
    #: On an emitter's face, at full drive.
    irradiance_mw_per_mm2: float


@dataclass(frozen=True)
class SetupSpec:
    """The defaults are those of `implant`."""

    sheet_um: float = 3000.0
    density_per_mm2: float = 1500.0  # of the excitatory cells of one layer
    seed: int = 1
    led_count: int = 80  # per side
    led_pitch_um: float = 30.0
    max_intensity: float = 1.0
    emitter: Emitter = "physical"
    opsin_populations: tuple[str, ...] = ("L23E",)
    map_bins: int = 80  # per side
    bin_um: float = 30.0
    blank_ms: int = 150
    trial_ms: int = 150
    light_on_ms: int = 50
    light_off_ms: int = 100
    # Keyword-only settings enter a fingerprint only where they differ from their default.
    _: KW_ONLY
    led_size_um: float | None = None  # by default, the pitch
    efficiency: float = 0.1
    gap_um: float = 0.0
    shift_um: tuple[float, float] = (0.0, 0.0)  # of the array, along x and y
    #: One for each colour: a key of `OPSINS`, or a user's own constants.
    opsins: tuple[str | FourState, ...] = ("chrimsonr",)
    expressing: float = 1.0
    expression_spread: float = 0.0

    def __post_init__(self) -> None:
        if not (isinstance(self.opsins, tuple) and 1 <= len(self.opsins) <= 2):
            raise InputError("Give a list of one or two opsins.")
        object.__setattr__(self, "opsins", tuple(map(chosen_opsin, self.opsins)))
        check_spec(self)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        if unknown := sorted(set(values) - {field.name for field in fields(cls)}):
            raise InputError(f"A setup has no setting named {', '.join(unknown)}.")
        settings: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in values.items()
        }
        return cls(**settings)

    def changed(self, changes: dict[str, Any]) -> Self:
        """With another array, the light is physical, unless the changes name a convention."""
        physical = self.from_dict(asdict(self) | {"emitter": "physical"} | changes)
        is_another = any(
            getattr(physical, name) != getattr(self, name)
            for name in ("led_count", "led_pitch_um", "led_face_um", "gap_um")
        )
        return physical if is_another else self.from_dict(asdict(self) | changes)

    @property
    def identity(self) -> dict[str, Any]:
        """What a setup's fingerprint hashes."""
        usual = {f.name for f in fields(self) if f.kw_only and getattr(self, f.name) == f.default}
        return {name: value for name, value in asdict(self).items() if name not in usual}

    @property
    def is_physical(self) -> bool:
        return self.emitter == "physical"

    @property
    def convention(self) -> str:
        return CONVENTIONS[self.emitter]

    @property
    def led_face_um(self) -> float:
        return self.led_size_um or self.led_pitch_um

    @property
    def opsin_models(self) -> tuple[Opsin, ...]:
        return tuple(OPSINS[own] if isinstance(own, str) else own for own in self.opsins)

    @property
    def wavelengths_nm(self) -> tuple[int, ...]:
        """Of each colour."""
        return tuple(opsin.wavelength_nm for opsin in self.opsin_models)

    @property
    def colours(self) -> list[Colour]:
        flux = SOURCE_FLUX * self.max_intensity
        return [
            Colour(own.name, own.wavelength_nm, irradiance_mw_per_mm2(flux, own.wavelength_nm))
            for own in self.opsin_models
        ]

    @property
    def expresses_evenly(self) -> bool:
        return self.expressing == 1 and self.expression_spread == 0

    @property
    def can_suppress(self) -> bool:
        """Whether the first colour can take the map below its rest."""
        return INTERNEURONS in self.opsin_populations or self.opsin_models[0].suppresses

    @property
    def max_warming_c(self) -> float | None:
        """The default limit. Under a convention, warming means too little to have one."""
        return MAX_WARMING_C if self.is_physical else None

    def overheats(self, used: Mapping[str, Any]) -> bool:
        """Whether a light passes that limit, given what `Setup.light_used` says of it."""
        return bool(self.max_warming_c and used.get("warming_c", 0) > self.max_warming_c)

    @property
    def white_drive(self) -> float:
        """The drive of a picture's white. A bright array's full field would bring on a seizure."""
        if not self.is_physical:
            return 1.0
        filled = (self.led_face_um / self.led_pitch_um) ** 2
        flux = SOURCE_FLUX * self.max_intensity * filled * _SHARE_AT_CELLS[self.wavelengths_nm[0]]
        return float(f"{min(self.opsin_models[0].ample_flux / flux / self.expressing, 1):.2g}")

    @property
    def growth(self) -> tuple[float, ...]:
        return tuple(getattr(self, name) for name in GROWTH)

    @property
    def leds(self) -> Grid:
        return Grid(self.led_count, self.led_pitch_um)

    @property
    def grid(self) -> Grid:
        return Grid(self.map_bins, self.bin_um)

    def led_centres_um(self) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of every LED on the sheet."""
        x_um, y_um = self.leds.centres_um()
        return x_um + self.shift_um[0], y_um + self.shift_um[1]

    def onto_leds(self, sigma_um: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """`rows @ map @ columns.T` is the map, blurred, as it lies under the LEDs."""
        x_um, y_um = self.shift_um
        rows, columns = (
            sampling_matrix(self.grid, self.leds, sigma_um, um) for um in (y_um, -x_um)
        )
        return rows, columns

    def onto_map(self, pattern: np.ndarray) -> np.ndarray:
        """What lies over each bin."""
        x_um, y_um = self.shift_um
        rows, columns = (sampling_matrix(self.leds, self.grid, 0, um) for um in (-y_um, x_um))
        return np.asarray(rows @ pattern @ columns.T)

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


_SMALL = SetupSpec(emitter="point", max_intensity=1.0)
PRESETS = {
    "implant": SetupSpec(),
    "small": _SMALL,
    "thesis": replace(_SMALL, sheet_um=5000.0, led_count=110, map_bins=112),
    "tiny": replace(_SMALL, sheet_um=900.0, led_count=24, map_bins=24),
}
