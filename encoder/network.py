"""The encoder: one core, and a readout for each recording's cells."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from encoder.core import Core, windows
from encoder.likelihood import CellModel
from encoder.readout import Readout


class Encoder(CellModel):
    def __init__(self, core: Core, places_px: Sequence[np.ndarray]) -> None:
        super().__init__()
        self.core = core
        self.readouts = [Readout(core, places) for places in places_px]
        self.cells = nn.ModuleList(self.readouts)

    def features(self, contrast: Tensor) -> Tensor:
        return self.core.forward(windows(contrast, self.core.lags))

    def drive(self, contrast: Tensor, recording: int) -> Tensor:
        return self.readouts[recording].forward(self.features(contrast))

    def penalty(self, recording: int) -> Tensor:
        return self.core.penalty() + self.readouts[recording].penalty()
