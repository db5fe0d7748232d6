"""How light spreads in tissue."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulation.errors import InputError
from simulation.prosthesis.opsins import BLUE

#: Photons/s/cm² at an emitter driven at intensity 1.
SOURCE_FLUX = 1.1583e17
EMITTER_UM = 10.0
_PHOTON_JOULES_NM = 6.62607015e-34 * 299792458 * 1e9


def irradiance_mw_per_mm2(flux: float, wavelength_nm: float) -> float:
    return flux * _PHOTON_JOULES_NM / wavelength_nm * 1000 / 100


@dataclass(frozen=True, eq=False)
class LightTable:
    """The share of a 10 µm emitter's flux that arrives at each depth and radius."""

    table: np.ndarray
    depth_um: np.ndarray
    radius_um: np.ndarray

    def __post_init__(self) -> None:
        axes = (self.depth_um, self.radius_um)
        if any(
            part.dtype.kind not in "fiu" or not np.isfinite(part).all()
            for part in (self.table, *axes)
        ):
            raise InputError("A light table and its axes must hold finite numbers.")
        if any(axis.ndim != 1 or len(axis) < 2 or (axis[1:] <= axis[:-1]).any() for axis in axes):
            raise InputError("A light table's depth_um and radius_um must be ascending vectors.")
        if self.table.shape != (len(self.depth_um), len(self.radius_um)):
            raise InputError(
                f"The light table is shaped {self.table.shape}, but its axes call for "
                f"({len(self.depth_um)} depths, {len(self.radius_um)} radii)."
            )
        if self.table.min() < 0 or self.table.max() == 0 or self.radius_um[0] != 0:
            raise InputError(
                "A light table starts at radius 0, has some light, and no negative values."
            )

    @classmethod
    def fitted(cls) -> Self:
        """A formula fitted to Mozaik's table for 590 nm, at depths of 100 to 400 µm."""
        depth_um, r = np.arange(100.0, 401.0, 10.0), np.linspace(0, 423.84, 708)
        u = (depth_um[:, None] - 250) / 100
        beam = 0.05197 * np.exp(-1.285 * u) / (1 + (r / 4.747) ** 8.633)
        halo_um = 27.49 * np.exp(0.5 * u)
        halo = 0.00905 * np.exp(-1.212 * u) * (1 + (r / halo_um) ** 2) ** (0.1436 * u - 1.345)
        return cls(beam + halo + 3.545e-6 * np.exp(0.2292 * u), depth_um, r)

    @classmethod
    def blue(cls) -> Self:
        """The model of Foutz and colleagues (2012), with Cleo's constants for 473 nm.

        Its cone of light is scaled to hold all that was emitted, before Kubelka and Munk's losses.
        """
        depth_um, r = np.arange(0.0, 1081.0, 10.0), np.linspace(0, 423.84, 708)
        absorbed, scattered, widening = 0.125e-3, 7.37e-3, np.tan(np.arcsin(0.37 / 1.36))
        z, a = depth_um[:, None], 1 + absorbed / scattered
        b, cone_um = np.sqrt(a**2 - 1), EMITTER_UM / 2 + z * widening
        path = b * scattered * np.hypot(r, z)
        left = b / (a * np.sinh(path) + b * np.cosh(path))
        # As the emitters lie, 10 µm apart: a narrow cone would otherwise count more than once.
        axis_um = np.arange(-100, 101) * EMITTER_UM
        total = np.exp(-2 * (axis_um / cone_um) ** 2).sum(1, keepdims=True) ** 2
        table = left * np.exp(-2 * (r / cone_um) ** 2) / total
        return cls(np.where(table > 1e-12, table, 0), depth_um, r)

    @classmethod
    def of_colour(cls, wavelength_nm: int) -> Self:
        return cls.blue() if wavelength_nm == BLUE else cls.fitted()

    def require_depths(self, shallowest_um: float, deepest_um: float) -> None:
        for depth_um in (shallowest_um, deepest_um):
            if not self.depth_um[0] <= depth_um <= self.depth_um[-1]:
                raise InputError(
                    f"Cells lie at a depth of {depth_um:g} µm, but the light table covers only "
                    f"{self.depth_um[0]:g} to {self.depth_um[-1]:g} µm."
                )

    def at(self, depth_um: float, radius_um: np.ndarray) -> np.ndarray:
        """Bilinear inside the table, and 0 past its last radius."""
        self.require_depths(depth_um, depth_um)
        place = float(np.interp(depth_um, self.depth_um, np.arange(len(self.depth_um))))
        above = min(int(place), len(self.depth_um) - 2)
        profile = np.array([above + 1 - place, place - above]) @ self.table[above : above + 2]
        return np.asarray(np.interp(radius_um, self.radius_um, profile, right=0))
