"""The interface of a decoder, and its file."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from simulation import storage
from simulation.errors import InputError
from simulation.setups import Setup


class Decoder(ABC):
    """Turns targets into patterns for one setup."""

    kind: ClassVar[str]

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def decode(self, targets_hz: np.ndarray) -> np.ndarray:
        """Patterns in [0, 1], for one target or a stack of them."""
        spec = self.setup.spec
        patterns = self._decode(spec.check_targets(targets_hz).reshape(-1, *spec.grid.shape))
        return patterns.clip(0, 1).reshape(*targets_hz.shape[:-2], *spec.leds.shape)

    @abstractmethod
    def _decode(self, targets_hz: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def contents(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The settings and weights that `restore` needs."""

    @classmethod
    @abstractmethod
    def restore(
        cls, setup: Setup, settings: dict[str, Any], weights: dict[str, np.ndarray]
    ) -> Self: ...

    def save(self, path: Path) -> None:
        settings, weights = self.contents()
        metadata = {
            "format_version": str(storage.FORMAT_VERSION),
            "kind": self.kind,
            "setup": self.setup.fingerprint,
            "settings": json.dumps(settings),
        }
        with storage.replacing(path) as draft:
            save_file(weights, draft, metadata)

    @classmethod
    def open(cls, path: Path, setup: Setup) -> Self:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata()
            storage.check_version(int(metadata["format_version"]), path)
            if metadata["kind"] != cls.kind:
                raise InputError(
                    f"This file holds a {metadata['kind']} decoder, not a {cls.kind} one."
                )
            if metadata["setup"] != setup.fingerprint:
                raise InputError("This decoder was fitted for another setup.")
            weights = {name: file.get_tensor(name) for name in list(file.keys())}
        return cls.restore(setup, json.loads(metadata["settings"]), weights)
