"""The interface of a decoder."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from decoder.controllers import Controller
from decoder.limits import NO_LIMITS, Limits
from decoder.target_kinds import TARGET_KINDS, TargetKind, likely_kind
from decoder.upgrading import upgraded
from learning import files
from simulation.errors import InputError
from simulation.light import Light
from simulation.setups import Setup

_BATCH = 16


class Decoder(Controller):
    """Turns targets into patterns for one setup's flash, in its first colour."""

    kind: ClassVar[str]
    #: Whether it may have been trained on recordings of some other cortex.
    transfers: ClassVar[bool] = False

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def decode(
        self,
        targets_hz: np.ndarray,
        limits: Limits = NO_LIMITS,
        target_kind: TargetKind | None = None,
    ) -> np.ndarray:
        """Patterns in [0, 1], for one target or a stack of them.

        Without a `target_kind`, each target is taken for the kind that it looks like.
        """
        spec = self.setup.spec
        limits.check(spec)
        if target_kind not in (None, *TARGET_KINDS):
            raise InputError(f"A target's kind is one of {', '.join(TARGET_KINDS)}.")
        stack = spec.check_targets(targets_hz).reshape(-1, *spec.grid.shape)
        kinds = [
            target_kind or likely_kind(each, spec.trial_ms, limits.region, self.setup.occupied_bins)
            for each in stack
        ]
        parts = (slice(start, start + _BATCH) for start in range(0, len(stack), _BATCH))
        wanted = (self._decode(stack[part], kinds[part], limits) for part in parts)
        patterns = [limits.enforce(each, self.setup) for each in wanted]
        return np.concatenate(patterns).reshape(*targets_hz.shape[:-2], *spec.leds.shape)

    def next_light(self, target_hz: np.ndarray, observations: Sequence[np.ndarray]) -> Light:
        return self.setup.flash(self.decode(target_hz))

    @abstractmethod
    def _decode(
        self, targets_hz: np.ndarray, kinds: Sequence[TargetKind], limits: Limits
    ) -> np.ndarray:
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
        return cls.from_file(*files.read(path), setup)

    @classmethod
    def from_file(cls, header: files.Header, weights: dict[str, np.ndarray], setup: Setup) -> Self:
        if header.kind != cls.kind:
            raise InputError(f"This file holds a {header.kind} decoder, not a {cls.kind} one.")
        if header.setup != setup.fingerprint and not (header.is_transfer and cls.transfers):
            raise InputError("This decoder was fitted for another setup.")
        # A lab's own files are rewritten once, but one that was downloaded may be of any release.
        return cls.restore(setup, header.settings, upgraded(header, weights, lambda: setup))
