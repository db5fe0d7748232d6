"""The light that reaches a trial's cells as it runs, and the currents that it opens."""

from typing import NamedTuple

import numpy as np

from simulation.cortex.model import BLOCK
from simulation.light import DARK
from simulation.prosthesis import opsin
from simulation.prosthesis.device import Prosthesis


class Exposure(NamedTuple):
    """A stretch of time."""

    #: Photons/s/cm², shaped (row, cell), padded to whole blocks of cells.
    fluxes: np.ndarray
    #: The row of the millisecond before the stretch, and then of each of its own.
    rows: np.ndarray
    #: How many steps the opsin takes in each millisecond.
    steps: np.ndarray


class Lighting:
    """Follows one trial's light. The opsins take no steps until the first of it arrives."""

    def __init__(self, prosthesis: Prosthesis) -> None:
        self._prosthesis, self._elapsed_ms = prosthesis, 0
        self.blocks = -(-prosthesis.cell_count // BLOCK)
        self._latest = np.zeros(self.blocks * BLOCK, np.float32)
        self._waited_ms: int | None = None

    def first_states(self) -> np.ndarray:
        """The opsins before their first step, as `advance_opsins` takes them."""
        shares = opsin.state_after_darkness(self._waited_ms or 0)
        return np.tile(np.repeat(shares, BLOCK), (self.blocks, 1))

    def expose(self, drives: np.ndarray, frames: np.ndarray) -> Exposure | None:
        """For the fields of a `Light`, or the next part of them. None, until there is light."""
        before_ms, self._elapsed_ms = self._elapsed_ms, self._elapsed_ms + len(frames)
        if self._waited_ms is None and frames.max() == DARK:
            return None
        shown = np.unique(frames)
        fluxes = np.zeros((1 + len(shown), len(self._latest)), np.float32)
        fluxes[0] = self._latest
        for row, frame in enumerate(shown.tolist(), 1):
            if frame != DARK:
                flux = self._prosthesis.flux(drives[frame, 0])
                np.minimum(flux, opsin.SATURATING_FLUX, out=fluxes[row, : len(flux)])
        rows = np.concatenate([[0], 1 + np.searchsorted(shown, frames)])
        peaks, self._latest = fluxes.max(1)[rows], fluxes[rows[-1]]
        steps = opsin.steps_per_ms(np.maximum(peaks[:-1], peaks[1:]))
        if self._waited_ms is None:
            if not peaks.any():
                return None
            first = int(np.argmax(peaks[1:] > 0))
            # As in Mozaik, no ramp leads up to the very first millisecond.
            steps[: first if before_ms else max(first, 1)] = 0
            self._waited_ms = before_ms + first
        return Exposure(fluxes, rows, steps)


class Photocurrents:
    """One trial's opsins, on the processor."""

    def __init__(self, prosthesis: Prosthesis) -> None:
        self._lighting, self._cell_count = Lighting(prosthesis), prosthesis.cell_count
        self._states: np.ndarray | None = None

    def advance(self, drives: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """In pA, shaped (ms, cell). It has no cells until there is light, and then spare ones."""
        if (exposure := self._lighting.expose(drives, frames)) is None:
            return np.empty((len(frames), 0), np.float32)
        if self._states is None:
            self._states = self._lighting.first_states()
        return opsin.advance_opsins(self._states, *exposure)

    def of_each_cell(self, drives: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """The same, always with just the prosthesis's cells."""
        currents_pa = self.advance(drives, frames)[:, : self._cell_count]
        return np.pad(currents_pa, ((0, 0), (0, self._cell_count - currents_pa.shape[1])))
