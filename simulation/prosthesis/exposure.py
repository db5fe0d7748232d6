"""The light that reaches a trial's cells as it runs, and the channels that it opens."""

from typing import NamedTuple

import numpy as np

from simulation.cortex.model import BLOCK
from simulation.light import DARK
from simulation.prosthesis import kinetics
from simulation.prosthesis.device import Prosthesis


class Exposure(NamedTuple):
    """A stretch of time."""

    #: Each opsin's two measures of light, shaped (opsin, row, measure, cell), in whole blocks.
    light: np.ndarray
    #: The row of the millisecond before the stretch, and then of each of its own.
    rows: np.ndarray
    #: How many steps each opsin takes in each millisecond.
    steps: np.ndarray


class Opened(NamedTuple):
    """A cell at V mV takes in `pa - ns * V`. Both are shaped (ms, cell), for the leading cells."""

    pa: np.ndarray
    #: It has no cells, if no opsin is a conductance.
    ns: np.ndarray

    @classmethod
    def of_currents(cls, currents_pa: np.ndarray) -> Opened:
        pa = np.ascontiguousarray(currents_pa, np.float32)
        return cls(pa, np.empty((len(pa), 0), np.float32))

    @classmethod
    def none(cls, duration_ms: int) -> Opened:
        return cls.of_currents(np.empty((duration_ms, 0)))

    def of_cells(self, count: int) -> Opened:
        """With just that many cells in both."""
        parts = (own[:, :count] for own in self)
        return Opened(*(np.pad(own, ((0, 0), (0, count - own.shape[1]))) for own in parts))


class Lighting:
    """Follows one trial's light. The opsins take no steps until the first of it arrives."""

    def __init__(self, prosthesis: Prosthesis) -> None:
        self._prosthesis, self._elapsed_ms = prosthesis, 0
        self._kinetics = [opsin.kinetics for opsin in prosthesis.opsins]
        self.blocks = -(-prosthesis.cell_count // BLOCK)
        self.constants = np.array(self._kinetics, np.float32)
        self.expression = np.zeros(self.blocks * BLOCK, np.float32)
        self.expression[: prosthesis.cell_count] = prosthesis.strengths
        self._latest = np.zeros((len(self._kinetics), 2, self.blocks * BLOCK), np.float32)
        self._waited_ms: int | None = None

    def first_states(self) -> np.ndarray:
        """Each opsin before its first step, as `advance_opsin` takes it."""
        states = np.zeros((len(self._kinetics), self.blocks, kinetics.STATE_SIZE), np.float32)
        for own, k in zip(states, self._kinetics, strict=True):
            shares = kinetics.state_after_darkness(k, self._waited_ms or 0)
            own[:, : len(shares) * BLOCK] = np.repeat(shares, BLOCK)
        return states

    def _measured(self, drives: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """The latest light, and then that of those frames."""
        light = np.zeros((len(self._latest), 1 + len(shown), *self._latest.shape[1:]), np.float32)
        light[:, 0], prosthesis = self._latest, self._prosthesis
        if len(lit := shown[shown != DARK]):
            fluxes = prosthesis.felt_flux(drives[lit])
            for own, opsin, flux in zip(light, prosthesis.opsins, fluxes, strict=True):
                rows = own[-len(lit) :, :, : prosthesis.cell_count]
                rows[:, 0], rows[:, 1] = opsin.measures(flux)
        return light

    def expose(self, drives: np.ndarray, frames: np.ndarray) -> Exposure | None:
        """For the fields of a `Light`, or the next part of them. None, until there is light."""
        before_ms, self._elapsed_ms = self._elapsed_ms, self._elapsed_ms + len(frames)
        if self._waited_ms is None and frames.max() == DARK:
            return None
        light = self._measured(drives, shown := np.unique(frames))
        rows = np.concatenate([[0], 1 + np.searchsorted(shown, frames)])
        peaks, self._latest = light[:, :, 0].max(-1)[:, rows], light[:, rows[-1]]
        highest = np.maximum(peaks[:, :-1], peaks[:, 1:])
        steps = np.array(list(map(kinetics.steps_per_ms, self._kinetics, highest, strict=True)))
        if self._waited_ms is None:
            if not peaks.any():
                return None
            first = int(np.argmax(peaks[:, 1:].any(0)))
            for own, k in zip(steps, self._kinetics, strict=True):
                # As in Mozaik, no ramp leads up to the very first millisecond.
                own[: max(first, 1) if k.ramps and not before_ms else first] = 0
            self._waited_ms = before_ms + first
        return Exposure(light, rows, steps)


class Photocurrents:
    """One trial's opsins, on the processor."""

    def __init__(self, prosthesis: Prosthesis) -> None:
        self._lighting, self._conducts = Lighting(prosthesis), prosthesis.conducts
        self._states: np.ndarray | None = None

    def advance(self, drives: np.ndarray, frames: np.ndarray) -> Opened:
        """It has no cells until there is light, and then spare ones."""
        if (exposure := (lighting := self._lighting).expose(drives, frames)) is None:
            return Opened.none(len(frames))
        if self._states is None:
            self._states = lighting.first_states()
        widths = len(lighting.expression), len(lighting.expression) * self._conducts
        opened = Opened(*(np.zeros((len(frames), width), np.float32) for width in widths))
        for constants, states, light, steps in zip(
            lighting.constants, self._states, exposure.light, exposure.steps, strict=True
        ):
            kinetics.advance_opsin(
                constants, lighting.expression, states, light, exposure.rows, steps, *opened
            )
        return opened
