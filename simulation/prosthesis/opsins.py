"""The opsins by name, and a user's own. A setup stores only a name, so no constant may change."""

import math
import re
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from simulation.errors import InputError

#: The LEDs' colours, in nm.
BLUE, RED = 470, 590
_CM2_PER_MM2 = 0.01
#: A channel that reverses below this cannot make a cell fire.
_THRESHOLD_MV = -55.0
#: What a flash must open to tell clearly on a cell, whose leak is 4 nS.
_FLASH_MS, _EXCITING_NS, _SHUNTING_NS = 50, 1.6, 12.0


class Kinetics(NamedTuple):
    """Rates per ms between two closed states, two open ones, and a fifth that is slow to leave.

    Those that start with `lit` grow with the opsin's first measure of light, and those that start
    with `hill` with its second.
    """

    lit_c1_o1: Any
    lit_c2_o2: Any
    o1_c1: Any
    o2_c2: Any
    c2_c1: Any
    #: What each open state passes, as a current at 0 mV and as a conductance.
    o1_pa: Any
    o2_pa: Any
    o1_ns: Any = 0.0
    o2_ns: Any = 0.0
    o1_o2: Any = 0.0
    o2_o1: Any = 0.0
    hill_o1_o2: Any = 0.0
    hill_o2_o1: Any = 0.0
    lit_c1_c2: Any = 0.0
    lit_c2_c1: Any = 0.0
    o2_slow: Any = 0.0
    slow_c1: Any = 0.0
    #: The share that starts in C2. The rest starts in C1.
    first_c2: Any = 0.0
    #: 1 if light ramps over each millisecond, which takes the state at its end, as in Mozaik.
    #: 0 if light steps, and a millisecond takes its own mean.
    ramps: Any = 0.0


class ChrimsonR:
    """The five-state model of Mozaik's optogenetic stimulator (January 2025)."""

    name, at_470_nm, at_590_nm, wavelength_nm = "ChrimsonR", 0.31, 1.0, RED
    suppresses = False
    #: Photons/s/cm² at which a flash tells clearly on a cell.
    ample_flux = 1.6e16
    kinetics = Kinetics(
        *(5.4965e-18, 3.59865e-18, 0.125, 0.015, 1e-7, 24 * 17.2, 24 * 2.9),
        lit_c1_c2=9.68e-20, lit_c2_c1=7.19e-19, o2_slow=1e-4, slow_c1=3e-6, first_c2=0.8, ramps=1.0,
    )  # fmt: skip
    #: More light would raise the current by under 0.2%, and only shorten the steps.
    saturating_flux = 2e19

    def measures(self, flux: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        return np.minimum(flux, self.saturating_flux), 0.0


@dataclass(frozen=True)
class FourState:
    """The model of Evans (2016) and Bansal (2020), under their symbols. Rates are per ms."""

    name: str
    g0_ns: float
    reversal_mv: float
    #: In photons/s/mm².
    phi_m: float
    q: float
    k1: float
    k2: float
    gd1: float
    gd2: float
    gr0: float
    gf0: float
    kf: float
    gb0: float
    kb: float
    #: How well each colour opens it. Its own LEDs have the colour that does so better.
    at_470_nm: float
    at_590_nm: float
    p: float = 1.0
    gamma: float = 0.05

    _RANGES: ClassVar = {
        "g0_ns": (0, 1000),
        "reversal_mv": (-120, 80),
        "phi_m": (1e10, 1e22),
        **dict.fromkeys(("p", "q"), (0.01, 5)),
        **dict.fromkeys(("at_470_nm", "at_590_nm", "gamma"), (0, 1)),
        **dict.fromkeys(("k1", "k2"), (0, 100)),
        **dict.fromkeys(("gd1", "gd2", "gr0", "gf0", "kf", "gb0", "kb"), (0, 10)),
    }

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and re.fullmatch(r"\w[\w ()/+.-]{0,39}", self.name)):
            raise InputError("An opsin's name is up to 40 letters, digits, spaces and hyphens.")
        for name, (low, high) in self._RANGES.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not (
                isinstance(value, int | float) and low <= value <= high
            ):
                raise InputError(
                    f"An opsin's {name} must be a number from {low:g} to {high:g}, not {value!r}."
                )
        if not (self.at_470_nm or self.at_590_nm):
            raise InputError(f"Neither colour opens {self.name}. Give at_470_nm or at_590_nm.")

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        given = {str(name).lower(): value for name, value in values.items()}
        names = [field.name for field in fields(cls)]
        if unknown := sorted(given.keys() - names):
            raise InputError(
                f"An opsin has no constant named {', '.join(unknown)}. It has {', '.join(names)}."
            )
        if lacking := [f.name for f in fields(cls) if f.default is MISSING and f.name not in given]:
            raise InputError(f"An opsin of your own also needs {', '.join(lacking)}.")
        return cls(**given)

    @property
    def wavelength_nm(self) -> int:
        return BLUE if self.at_470_nm > self.at_590_nm else RED

    @property
    def suppresses(self) -> bool:
        return self.reversal_mv < _THRESHOLD_MV

    @property
    def kinetics(self) -> Kinetics:
        first_ns, second_ns = self.g0_ns, self.g0_ns * self.gamma
        return Kinetics(
            *(self.k1, self.k2, self.gd1, self.gd2, self.gr0),
            *(first_ns * self.reversal_mv, second_ns * self.reversal_mv, first_ns, second_ns),
            *(self.gf0, self.gb0, self.kf, self.kb),
        )

    def measures(self, flux: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From 0 in the dark to 1 at saturation, for a flux in photons/s/cm²."""
        ratio = np.minimum(flux * np.float32(_CM2_PER_MM2 / self.phi_m), 1e7)
        first, second = ratio**self.p, ratio**self.q
        return first / (1 + first), second / (1 + second)

    @property
    def ample_flux(self) -> float:
        """As ChrimsonR's, reckoned from the first open state alone."""
        fluxes = np.logspace(12, 20, 81)
        opening = self.k1 * self.measures(fluxes * max(self.at_470_nm, self.at_590_nm))[0]
        rate = opening + self.gd1 + math.ulp(1)
        opened_ns = self.g0_ns * opening / rate * -np.expm1(-rate * _FLASH_MS)
        wanted_ns = min(_SHUNTING_NS if self.suppresses else _EXCITING_NS, opened_ns[-1] / 2)
        return float(np.interp(wanted_ns, opened_ns, fluxes))


type Opsin = ChrimsonR | FourState

CHRIMSON_R = ChrimsonR()
#: The four-state constants are those of Bansal and colleagues (2020), as Cleo lists them.
OPSINS: dict[str, Opsin] = {
    "chrimsonr": CHRIMSON_R,
    "chr2": FourState(
        "ChR2", 3.2, 0, 1e16, 1, 0.4, 0.12, 0.066, 0.01, 3.33e-4, 0.018, 0.01, 0.008, 0.008, 1, 0
    ),
    "vf-chrimson": FourState(
        "Vf-Chrimson",
        17.5, 0, 1.5e16, 1, 3, 0.2, 0.37, 0.175, 6.67e-7, 0.02, 0.01, 0.0032, 0.01, 0.34, 1,
    ),
    "gtacr2": FourState(
        "GtACR2", 44, -69.5, 2e17, 0.1, 40, 20, 0.017, 0.01, 5.8e-4, 1e-3, 1e-3, 0.003, 0.005, 1, 0
    ),
}  # fmt: skip


def sensitivity(opsin: Opsin, wavelength_nm: int) -> float:
    return opsin.at_470_nm if wavelength_nm == BLUE else opsin.at_590_nm


def chosen_opsin(given: object) -> str | FourState:
    """A key of `OPSINS`, however it is spelt, or a user's own constants."""
    if isinstance(given, FourState):
        return given
    if isinstance(given, dict):
        return FourState.from_dict(given)
    for key in OPSINS:
        if re.sub(r"[\W_]", "", str(given).lower()) == key.replace("-", ""):
            return key
    raise InputError(
        f"There is no opsin named {str(given)[:40]!r}. Choose from {', '.join(OPSINS)}, or give "
        "your own constants."
    )
