"""The retina of LSV1M: a centre and a surround, each with its time course, and two saturations.

The kernel is a sum of terms that each separate in x, y and time. So a frame is filtered by
products of small matrices, on a fine grid from which the cells read.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from simulation.compiled import kernel
from simulation.maps import Grid
from simulation.vision.films import FRAME_MS, Film

#: Half the side of a cell's window on the field.
REACH_DEG = 1.5
_CENTRE_DEG, _SURROUND_DEG, _SURROUND_GAIN, _SURROUND_LAG_MS = 0.103253, 0.461558, 0.032473, 6.0
#: Each lobe of the time course: its height, rate per ms, onset in ms and order.
_LOBES = (
    (0.979516, 1.095625, -83.501129, 124.130728),
    (-0.202640, 0.274145, -135.830829, 64.731311),
)
_LAGS, _WINDOW_PIXELS, _GREY_CD_PER_M2 = 29, 60**2, 50.0
_CONTRAST_PA, _HALF_CONTRAST, _LUMINANCE_PA, _HALF_LUMINANCE = 3000.0, 7e-4, 60.0, 1e-8
#: The centre, the surround and the mean, each with the step of the grid that it is computed on.
_TERMS = ((_CENTRE_DEG, 0.025), (_SURROUND_DEG, 0.05), (None, 0.05))
_CHUNK = 64


def _course(time_ms: np.ndarray) -> np.ndarray:
    total = np.zeros_like(time_ms)
    for height, rate, onset_ms, order in _LOBES:
        phase = rate * (time_ms - onset_ms)
        total += height * np.exp(order * np.log(phase / order) + order - phase)
    return total


def _integral(sigma_deg: float, offset_deg: np.ndarray) -> np.ndarray:
    """Of a Gaussian of height 1, up to the offset, over the window's width."""
    return np.asarray(
        sigma_deg * math.sqrt(2 * math.pi) * ndtr(offset_deg / sigma_deg) / (2 * REACH_DEG)
    )


def _lag_weights() -> tuple[np.ndarray, np.ndarray]:
    """The time courses of the centre and the surround, and that of their mean over the window."""
    time_ms, ends = FRAME_MS * np.arange(float(_LAGS)), np.array([-REACH_DEG, REACH_DEG])
    courses = np.stack([_course(time_ms), -_SURROUND_GAIN * _course(time_ms - _SURROUND_LAG_MS)])
    means = [np.diff(_integral(sigma, ends))[0] ** 2 for sigma in (_CENTRE_DEG, _SURROUND_DEG)]
    return courses / _LAGS, means @ courses / _LAGS


_COURSES, _MEAN_COURSE = _lag_weights()
#: For each term and each look of a chunk, the weights of the remembered looks and of the chunk's.
_HISTORY = np.array(
    [
        [np.pad(course[::-1], (look, _CHUNK - 1 - look)) for look in range(_CHUNK)]
        for course in (*_COURSES, _MEAN_COURSE)
    ],
    np.float32,
)


def _current_pa(contrast: np.ndarray, brightening: np.ndarray) -> np.ndarray:
    """Of an ON cell."""
    luminance = (float(_MEAN_COURSE.sum()) + brightening) * (_GREY_CD_PER_M2 / _WINDOW_PIXELS)
    return np.asarray(
        _CONTRAST_PA * contrast / (np.abs(contrast) + _HALF_CONTRAST)
        + _LUMINANCE_PA * luminance / (np.abs(luminance) + _HALF_LUMINANCE)
    )


#: What an ON cell gets from a blank screen. An OFF cell always gets the opposite.
BLANK_PA = float(_current_pa(np.zeros(()), np.zeros(())))


@kernel
def _product(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of two matrices. It skips zeros, and unlike BLAS starts no threads beside the engine's."""
    result = np.zeros((len(weights), values.shape[1]), np.float32)
    for i in range(len(weights)):
        total = result[i]
        for k in range(len(values)):
            weight, row = weights[i, k], values[k]
            if weight != 0:
                for j in range(len(row)):
                    total[j] += weight * row[j]
    return result


@lru_cache(maxsize=24)
def _profile(sigma_deg: float | None, pixels: Grid, onto: Grid) -> np.ndarray:
    """Along one axis, each pixel's weight at each point. No sigma means the window's mean."""
    edges = Grid(pixels.count + 1, pixels.pitch_um).axis_um
    offsets = (edges - onto.axis_um[:, None]).clip(-REACH_DEG, REACH_DEG)
    weights = np.diff(_integral(sigma_deg, offsets) if sigma_deg else offsets / (2 * REACH_DEG))
    return np.where(weights > 1e-6 * weights.max(), weights, 0).astype(np.float32)


def _bilinear(grid: Grid, x: np.ndarray, y: np.ndarray) -> csr_array:
    places = np.stack([-y, x]) / grid.pitch_um + (grid.count - 1) / 2
    below, share = np.floor(places).astype(int), places % 1
    corners = [(down, right) for down in (0, 1) for right in (0, 1)]
    weights = [np.abs((1 - down - share[0]) * (1 - right - share[1])) for down, right in corners]
    points = [(below[0] + down) * grid.count + below[1] + right for down, right in corners]
    where = np.tile(np.arange(len(x)), len(corners)), np.concatenate(points)
    return csr_array((np.concatenate(weights).astype(np.float32), where), (len(x), grid.count**2))


class _Term:
    """One of the kernel's spatial terms, for every cell."""

    def __init__(
        self, sigma_deg: float | None, step_deg: float, x: np.ndarray, y: np.ndarray
    ) -> None:
        self._sigma_deg = sigma_deg
        self._grid = Grid(2 * math.ceil(np.abs([x, y]).max() / step_deg) + 3, step_deg)
        self._sampling = _bilinear(self._grid, -y, -x)  # from a field that is transposed

    def __call__(self, picture: np.ndarray, pixel_deg: float) -> np.ndarray:
        rows, columns = (
            _profile(self._sigma_deg, Grid(side, pixel_deg), self._grid) for side in picture.shape
        )
        field = _product(columns, np.ascontiguousarray(_product(rows, picture).T))
        return np.asarray(self._sampling @ field.ravel())


class Retina:
    def __init__(self, x_deg: np.ndarray, y_deg: np.ndarray, signs: np.ndarray) -> None:
        """`signs` is 1 for each ON cell, and -1 for each OFF cell."""
        self._terms = [_Term(sigma, step, x_deg, y_deg) for sigma, step in _TERMS]
        self._signs = signs.astype(np.float32)

    def _filtered(self, film: Film, frame: int) -> list[np.ndarray]:
        departure = 2 * np.ascontiguousarray(film.frames[frame], np.float32) - 1
        return [term(departure, film.pixel_deg) for term in self._terms]

    def blank_memory(self) -> np.ndarray:
        """Each term at the latest looks, shaped (term, look, cell), after a grey screen."""
        return np.zeros((len(_TERMS), _LAGS - 1, len(self._signs)), np.float32)

    def currents_pa(
        self, film: Film | None, times_ms: np.ndarray, memory: np.ndarray
    ) -> np.ndarray:
        """What is added to a blank screen's current at successive looks, shaped (look, cell).

        The times are the film's, and past its end the screen is grey. The memory is brought up to
        date.
        """
        currents_pa, filtered = np.empty((len(times_ms), len(self._signs)), np.float32), {}
        for start in range(0, len(times_ms), _CHUNK):
            now_ms = times_ms[start : start + _CHUNK]
            seen = np.pad(memory, ((0, 0), (0, len(now_ms)), (0, 0)))
            for look, frame in enumerate(film.frames_at(now_ms) if film else (), _LAGS - 1):
                if film and frame not in filtered:
                    filtered = {frame: self._filtered(film, frame)}
                seen[:, look] = filtered[frame]
            centre, surround, mean = (
                _product(weights[: len(now_ms), : len(own)].copy(), own)
                for weights, own in zip(_HISTORY, seen, strict=True)
            )
            own_pa = _current_pa(centre + surround - mean, mean)
            currents_pa[start : start + _CHUNK] = self._signs * (own_pa - BLANK_PA)
            memory[:] = seen[:, len(now_ms) :]
        return currents_pa
