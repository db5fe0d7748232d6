"""Synthetic primate cells under flickering bars, whose make-up is known."""

import numpy as np
from scipy.signal import lfilter

from encoder.recordings import shifted

BARS, FRAME_MS, TRIAL_FRAMES = 24, 1000 / 60, 240
#: M is early, and its lobes cancel. P is late, and has one.
COURSES = {
    "M": np.array([0, 0.3, 1, 0.3, -0.7, -0.7, -0.2]),
    "P": np.array([0, 0, 0, 0.2, 0.6, 0.8, 0.7, 0.4, 0.2]),
}


def primate_bars(trials, cells=48, jitter_px=0.0, seed=0):
    """Frames, counts and gaze. Each cell pools one pathway's ON and OFF units, in push-pull."""
    rng = np.random.default_rng(seed)
    x, bars = np.arange(BARS), rng.choice([-1.0, 1.0], (trials * TRIAL_FRAMES, BARS))
    spots = bars @ np.exp(-((x[:, None] - x) ** 2) / 2)
    drives = []
    for cell in range(cells):
        unit = lfilter(COURSES["MP"[cell % 2]], 1, spots, 0)
        away = x - rng.uniform(8, BARS - 8)
        field = np.exp(-(away**2) / 8) * np.cos(0.8 * away + rng.uniform(0, 2 * np.pi))
        on, off = unit.clip(0), (-unit).clip(0)
        drive = (on - 0.5 * off) @ field.clip(0) + (off - 0.5 * on) @ (-field).clip(0)
        drives.append((drive - drive.mean()) / drive.std())
    counts = rng.poisson(np.logaddexp(0, 2 * np.array(drives).T - 1.5))
    fixations = jitter_px * rng.standard_normal(len(bars) // 30)
    gaze = np.stack([np.zeros(len(bars)), fixations.repeat(30)], 1).round().astype(int)
    return shifted(bars[:, None], gaze)[:, 0], counts, gaze


def complex_cell(trials, seed=0):
    """Frames, counts and true rates. It sums the squares of two filters, 3.5 bars in period."""
    rng = np.random.default_rng(seed)
    away, bars = np.arange(BARS) - 11.5, rng.choice([-1.0, 1.0], (trials * TRIAL_FRAMES, BARS))
    field = np.exp(-(away**2) / 12 + 2j * np.pi * away / 3.5)
    energy = np.abs(lfilter(COURSES["M"], 1, bars @ field)) ** 2
    rates = np.logaddexp(0, 2 * energy / energy.mean() - 2)
    return bars, rng.poisson(rates), rates
