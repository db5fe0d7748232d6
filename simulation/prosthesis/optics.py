"""The linear map from the LEDs of one colour to the flux at each cell."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

#: Cells' depths are rounded to this.
DEPTH_STEP_UM = 10.0


class Optics(ABC):
    """Flux is in photons/s/cm², and all arrays are float32."""

    @property
    @abstractmethod
    def cell_count(self) -> int: ...

    @abstractmethod
    def flux(self, patterns: np.ndarray) -> np.ndarray:
        """From (pattern, row, column) to (pattern, cell)."""

    @abstractmethod
    def transposed(self, values: np.ndarray) -> np.ndarray:
        """The other way, which carries gradients."""

    @abstractmethod
    def brightest(self) -> np.ndarray:
        """The most that each LED gives any cell, shaped (row, column)."""

    @abstractmethod
    def of_cells(self, cells: np.ndarray) -> Self: ...

    @abstractmethod
    def arrays(self) -> dict[str, np.ndarray]: ...

    @classmethod
    @abstractmethod
    def restore(cls, arrays: dict[str, np.ndarray], led_count: int) -> Self: ...
