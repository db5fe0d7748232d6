"""The interface of a decoder."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from decoder.limits import NO_LIMITS, Limits
from learning import files
from simulation.errors import InputError
from simulation.setups import Setup

_BATCH = 16


class Decoder(ABC):
    """Turns targets into patterns for one setup."""

    kind: ClassVar[str]
    #: Whether it may have been trained on recordings of some other cortex.
    transfers: ClassVar[bool] = False

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def decode(self, targets_hz: np.ndarray, limits: Limits = NO_LIMITS) -> np.ndarray:
        """Patterns in [0, 1], for one target or a stack of them."""
        spec = self.setup.spec
        limits.check(spec)
        stack = spec.check_targets(targets_hz).reshape(-1, *spec.grid.shape)
        patterns = [
            limits.enforce(self._decode(stack[start : start + _BATCH], limits), spec)
            for start in range(0, len(stack), _BATCH)
        ]
        return np.concatenate(patterns).reshape(*targets_hz.shape[:-2], *spec.leds.shape)

    @abstractmethod
    def _decode(self, targets_hz: np.ndarray, limits: Limits) -> np.ndarray:
        """A decoder may ignore the limits, since they are enforced on what it returns."""

    @abstractmethod
    def contents(self) -> files.Contents:
        """The settings and weights that `restore` needs."""

    @classmethod
    @abstractmethod
    def restore(
        cls, setup: Setup, settings: dict[str, Any], weights: dict[str, np.ndarray]
    ) -> Self: ...

    def save(self, path: Path) -> None:
        files.write(path, self.kind, self.setup.fingerprint, self.contents(), {})

    @classmethod
    def open(cls, path: Path, setup: Setup) -> Self:
        header = files.read_header(path)
        if header.kind != cls.kind:
            raise InputError(f"This file holds a {header.kind} decoder, not a {cls.kind} one.")
        if header.setup != setup.fingerprint and not (header.is_transfer and cls.transfers):
            raise InputError("This decoder was fitted for another setup.")
        return cls.restore(setup, header.settings, files.read_weights(path))
