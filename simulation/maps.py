"""Square grids over the cortex. Row 0 is on top (+y) and column 0 on the left (-x)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from simulation.errors import InputError

#: The blur at which maps are compared at the scale of cortical columns.
COLUMN_SIGMA_UM = 100.0
#: What any bin may hold. One with many cells may hold more: see `SetupSpec.max_rate_hz`.
MAX_RATE_HZ = 10_000.0


@dataclass(frozen=True)
class Grid:
    """`count` by `count` bins or LEDs, centred on the sheet."""

    count: int
    pitch_um: float

    @property
    def shape(self) -> tuple[int, int]:
        return self.count, self.count

    @property
    def side_um(self) -> float:
        return self.count * self.pitch_um

    def check_shape(self, array: np.ndarray, what: str) -> None:
        if array.shape[-2:] != self.shape or array.size == 0:
            raise InputError(
                f"This setup's {what} are {self.count} x {self.count}, but the array is shaped "
                f"{array.shape}."
            )

    @property
    def axis_um(self) -> np.ndarray:
        """The x of each column's centre."""
        return (np.arange(self.count) - (self.count - 1) / 2) * self.pitch_um

    def centres_um(self) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of every bin."""
        x_um, y_um = np.meshgrid(self.axis_um, -self.axis_um)
        return x_um, y_um

    def locate(self, x_um: np.ndarray, y_um: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Row and column of each point, counting on past the edges."""
        places = np.stack([-y_um, x_um]).astype(float) / self.pitch_um + self.count / 2
        row, column = np.floor(places).astype(np.int64)
        return row, column

    def bin_of(self, x_um: np.ndarray, y_um: np.ndarray) -> np.ndarray:
        """The flat index of each point's bin, or -1 outside the grid."""
        row, column = self.locate(x_um, y_um)
        inside = (np.minimum(row, column) >= 0) & (np.maximum(row, column) < self.count)
        return np.where(inside, row * self.count + column, -1)

    def blur(self, maps: np.ndarray, sigma_um: float = COLUMN_SIGMA_UM) -> np.ndarray:
        matrix = sampling_matrix(self, self, sigma_um)
        return np.asarray(matrix @ maps @ matrix.T)

    def blur_within(self, maps: np.ndarray, region: np.ndarray | None) -> np.ndarray:
        """What lies outside the region has no say."""
        if region is None:
            return self.blur(maps)
        return np.asarray(self.blur(maps * region) / np.maximum(self.blur(1.0 * region), 1e-6))


@lru_cache(maxsize=64)
def sampling_matrix(source: Grid, onto: Grid, sigma_um: float, shift_um: float = 0) -> np.ndarray:
    """M such that `M @ map @ M.T` is the map, blurred by a Gaussian, on another grid.

    Near an edge the Gaussian is renormalised, so a uniform map stays uniform. Bins that lie
    outside the source get 0. `shift_um` moves the source towards higher indices.
    """
    old_um, new_um = source.axis_um, onto.axis_um - shift_um
    reach_um = max(source.pitch_um, onto.pitch_um)
    matrix = np.maximum(1 - np.abs(new_um[:, None] - old_um) / reach_um, 0)
    matrix[np.abs(new_um) > source.side_um / 2] = 0
    if sigma_um > source.pitch_um / 10:  # any narrower, and it changes nothing
        gaussian = np.exp(-((old_um[:, None] - old_um) ** 2) / (2 * sigma_um**2))
        matrix = matrix @ (gaussian / gaussian.sum(1, keepdims=True))
    matrix[matrix < 1e-9] = 0  # denormal numbers are slow
    return np.asarray(matrix / np.maximum(matrix.sum(1, keepdims=True), 1e-9), np.float32)


def bands(picture: np.ndarray) -> Iterator[slice]:
    """Its rows, about a million values at a time."""
    step = max(2**20 // picture.shape[1], 1)
    return (slice(start, start + step) for start in range(0, len(picture), step))


def fit_picture(
    picture: np.ndarray,
    grid: Grid,
    pixel_um: float | tuple[float, float] | None = None,
    centre_um: tuple[float, float] = (0, 0),
    convert: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> np.ndarray:
    """Resample onto the grid, which by default the longer side fills. Any margin is 0.

    A pixel may have a height and a width.
    The values are converted first, a band at a time, so a large picture is never copied whole.
    """
    sizes_um = np.broadcast_to(pixel_um or grid.side_um / max(picture.shape), 2).tolist()
    rows, columns = (
        sampling_matrix(Grid(side, size_um), grid, 0, shift_um)
        for side, size_um, shift_um in zip(
            picture.shape, sizes_um, (-centre_um[1], centre_um[0]), strict=True
        )
    )
    parts = (rows[:, band] @ convert(picture[band]).astype(np.float32) for band in bands(picture))
    return np.asarray(sum(parts) @ columns.T)


def check_rates(rates_hz: np.ndarray, max_rate_hz: float = MAX_RATE_HZ) -> None:
    """Refuse values that cannot be firing rates."""
    check_finite(rates_hz)
    if rates_hz.min() < 0:
        raise InputError(
            f"Firing rates cannot be negative, but {np.count_nonzero(rates_hz < 0):,} of the "
            "values "
            f"are, down to {rates_hz.min():g}. A centred or log-scaled map must be converted to Hz "
            "first."
        )
    if rates_hz.max() > max_rate_hz:
        raise InputError(
            f"The values reach {rates_hz.max():g}, so they are not rates in Hz: a bin can hold "
            f"{max_rate_hz:.0f} Hz at most. Give the map a peak rate to rescale it."
        )


def check_shares(values: np.ndarray, what: str) -> np.ndarray:
    """Refuse values outside [0, 1]."""
    if not (values.min() >= 0 and values.max() <= 1):
        check_finite(values)
        raise InputError(
            f"{what} must lie in [0, 1], but these run from {values.min():g} to {values.max():g}."
        )
    return values


def check_finite(values: np.ndarray) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        row, column = np.unravel_index(bad[0], values.shape)[-2:]
        raise InputError(
            f"{len(bad):,} of the values are NaN or infinite, the first in row {row + 1}, column "
            f"{column + 1}. Replace them with numbers."
        )
