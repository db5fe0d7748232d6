"""A mean with its interval."""

from typing import TypedDict

import numpy as np
from scipy.special import stdtrit


class Estimate(TypedDict):
    mean: float
    ci95: tuple[float, float] | None


def estimate(values: np.ndarray) -> Estimate:
    """The mean of independent values, with Student's 95% interval if there are several."""
    mean, count = float(np.mean(values)), len(values)
    if count < 2:
        return {"mean": mean, "ci95": None}
    margin = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count))
    return {"mean": mean, "ci95": (mean - margin, mean + margin)}
