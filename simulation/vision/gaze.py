"""What the eye gives the LGN as a trial runs."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from simulation.cortex.model import Cortex
from simulation.errors import InputError
from simulation.setups import Setup
from simulation.spec import UM_PER_DEGREE
from simulation.vision.films import FRAME_MS, Film
from simulation.vision.retina import Retina

_retinas = WeakKeyDictionary[Cortex, Retina]()


class Sight(NamedTuple):
    """A stretch of time."""

    #: Added to a blank screen's current, and shaped (look, cell). Until a film, it has no cells.
    currents_pa: np.ndarray
    #: The look that holds in each millisecond.
    looks: np.ndarray
    first_cell: int = 0


def retina_of(setup: Setup) -> Retina:
    if setup.mozaik_model is not None:
        raise InputError("This setup cannot see: its Mozaik model's retina was not imported.")
    if (cortex := setup.cortex) not in _retinas:
        on, off = cortex.cells["LGN_ON"], cortex.cells["LGN_OFF"]
        x_deg, y_deg = (
            um[on.start : off.stop] / UM_PER_DEGREE for um in (cortex.x_um, cortex.y_um)
        )
        signs = np.where(np.arange(on.start, off.stop) < on.stop, 1, -1)
        _retinas[cortex] = Retina(x_deg, y_deg, signs)
    return _retinas[cortex]


class Gaze:
    """It remembers what was seen. Between films and before them, the screen is grey."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._now_ms = setup, 0
        self._memory: np.ndarray | None = None
        self._held_pa = np.empty((1, 0), np.float32)

    def watch(self, film: Film | None, duration_ms: int) -> Sight:
        if film is None and self._memory is None:
            self._now_ms += duration_ms
            return Sight(self._held_pa, np.zeros(duration_ms, np.int64))
        retina, start_ms = retina_of(self._setup), self._now_ms
        if self._memory is None:
            self._memory = retina.blank_memory()
            self._held_pa = np.zeros((1, self._memory.shape[-1]), np.float32)
        self._now_ms += duration_ms
        first, ms = math.ceil(start_ms / FRAME_MS), np.arange(start_ms, self._now_ms)
        times_ms = np.arange(first * FRAME_MS, self._now_ms, FRAME_MS) - start_ms
        currents_pa = np.vstack([self._held_pa, retina.currents_pa(film, times_ms, self._memory)])
        self._held_pa = currents_pa[-1:].copy()
        looks = ms // FRAME_MS - first + 1
        return Sight(currents_pa, looks, self._setup.cortex.cells["LGN_ON"].start)
