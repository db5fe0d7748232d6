"""Where work runs unless it is told otherwise: the one place that decides."""

import os
from typing import NamedTuple

from simulation.errors import InputError

VARIABLE = "OPTOSCRIBE_COMPUTE"


class Compute(NamedTuple):
    engine: str
    #: PyTorch's, for training. With `auto` it takes a GPU if it finds one.
    device: str


_CHOICES = {
    "": Compute("native", "auto"),
    "cpu": Compute("native", "cpu"),
    "cuda": Compute("cuda", "cuda"),
}


def chosen_compute() -> Compute:
    if (name := os.environ.get(VARIABLE, "").strip().lower()) not in _CHOICES:
        raise InputError(f"{VARIABLE} must be cpu or cuda, not {name!r}.")
    return _CHOICES[name]
