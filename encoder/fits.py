"""A fitted encoder with its scores, and its file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from encoder.core import Core
from encoder.network import Encoder
from encoder.presets import Architecture
from learning import files
from learning.weights import arrays_of, tensors_of

#: The models that a fit scores. The first is the encoder itself.
MODELS = ("encoder", "gqm", "ln")


@dataclass(frozen=True, eq=False)
class Fit:
    encoder: Encoder
    #: Of each model, each cell's gain on the test trials in nats per spike. It is NaN for a cell
    #: without spikes there, and for one that helped to track the eye.
    gains: dict[str, np.ndarray]
    #: Of each recording that was tracked, the eye's row and column in all its frames in turn.
    gazes_px: list[np.ndarray]

    def mean_gains(self) -> dict[str, float | None]:
        scored = np.isfinite(self.gains["encoder"])
        return {
            model: float(self.gains[model][scored].mean()) if scored.any() else None
            for model in MODELS
            if model in self.gains
        }

    def save(self, path: Path) -> None:
        core = self.encoder.core
        settings = {
            "architecture": asdict(core.architecture),
            "lags": core.lags,
            "bars": core.orientations == 1,
            "cells": [len(readout.bias) for readout in self.encoder.readouts],
        }
        weights = {
            **{f"network/{name}": array for name, array in arrays_of(self.encoder).items()},
            **{f"gains/{model}": gains for model, gains in self.gains.items()},
            **{f"gaze/{index}": gaze for index, gaze in enumerate(self.gazes_px)},
        }
        files.write(path, "encoder", files.NO_SETUP, files.Contents(settings, weights), {})

    @classmethod
    def open(cls, path: Path) -> Self:
        header, weights = files.read(path)
        settings = header.settings
        core = Core(
            Architecture(**settings["architecture"]), settings["lags"], bars=settings["bars"]
        )
        encoder = Encoder(core, [np.zeros((count, 2)) for count in settings["cells"]])
        encoder.load_state_dict(tensors_of(files.group(weights, "network")))
        gazes = files.group(weights, "gaze")
        return cls(
            encoder.eval().requires_grad_(False),
            files.group(weights, "gains"),
            [gazes[str(index)] for index in range(len(gazes))],
        )
