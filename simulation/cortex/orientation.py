"""The orientation map: half the angle of band-limited complex noise."""

import math

import numpy as np

#: The half-maximum band of the published model's map, which has 3.1 pinwheels per mm².
_BAND_PER_MM = (0.77, 1.15)
_PIXEL_UM = 46.9


class OrientationMap:
    def __init__(self, side_um: float, rng: np.random.Generator) -> None:
        # The noise is periodic, so it is made well wider than the sheet.
        pixels = math.ceil(max(2 * side_um, 8000) / _PIXEL_UM)
        axis = np.fft.fftfreq(pixels, _PIXEL_UM / 1000)
        frequency = np.hypot(axis[:, None], axis[None, :])
        in_band = (frequency >= _BAND_PER_MM[0]) & (frequency <= _BAND_PER_MM[1])
        real, imaginary = rng.standard_normal((2, pixels, pixels))
        self._angles_rad = np.angle(np.fft.ifft2((real + 1j * imaginary) * in_band)) / 2 % np.pi

    def at(self, x_um: np.ndarray, y_um: np.ndarray) -> np.ndarray:
        """The preferred orientation, in [0, π), of the nearest pixel."""
        row, column = np.rint(np.stack([-y_um, x_um]) / _PIXEL_UM).astype(int)
        return np.asarray(self._angles_rad[row, column])
