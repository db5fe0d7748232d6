"""The scales on which maps are compared."""

import math

import numpy as np

from decoder.target_kinds import Scale
from simulation.maps import Grid

#: The thesis's highest rate, which the scale maps to 1.
FULL_SCALE_HZ = 800.0
LOG_FULL_SCALE = math.log1p(FULL_SCALE_HZ)
#: The side of the window of SSIM, as pytorch-msssim has it.
SSIM_WINDOW = 11


def log_scale(rates_hz: np.ndarray) -> np.ndarray:
    return np.asarray(np.log1p(rates_hz) / LOG_FULL_SCALE)


def log_mse(target_hz: np.ndarray, evoked_hz: np.ndarray) -> np.ndarray:
    """The thesis's MSE, for each map."""
    return np.asarray(np.square(log_scale(target_hz) - log_scale(evoked_hz)).mean((-2, -1)))


def on_scale(rates_hz: np.ndarray, grid: Grid, scale: Scale) -> np.ndarray:
    return log_scale(rates_hz) if scale == "bins" else grid.blur(rates_hz)
