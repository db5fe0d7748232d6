"""From a picture to the map that seeing it would cause: a readout for every cell of the map."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from encoder.core import Core, windows
from encoder.likelihood import inverse_softplus, log_likelihood
from encoder.readout import Readout, bilinear, read
from encoder.sessions import FRAME_MS, SPREAD, WHITE, places_px, screen
from learning.datasets import Pairs
from learning.training import Lesson
from simulation.maps import Grid
from simulation.setups import Setup

_FIELD_PITCH_UM = 100.0
_OWN = 0.3
_AT_ONCE = 32
_FEWEST_SPIKES = 0.01
#: How many moments of the trial stand for all of it.
_LOOKS = 2


class Predictor(nn.Module):
    def __init__(self, core: Core, setup: Setup) -> None:
        super().__init__()
        self.core, self.setup, cells = core, setup, setup.mapped_cells
        self.positions_um = setup.cortex.x_um[cells], setup.cortex.y_um[cells]
        self.readout = Readout(core, places_px(screen(setup.spec), *self.positions_um))
        frames = max(round(setup.spec.trial_ms / FRAME_MS), 1)
        lit = windows(torch.ones(frames, 1, 1), core.lags)
        looks = [part.mean(0) for part in lit.tensor_split(min(_LOOKS, frames))]
        #: For each look, how far the picture has reached into each lag.
        self.onsets = nn.Parameter(torch.stack(looks))

    def features(self, pictures: Tensor) -> Tensor:
        contrast = (pictures - 0.5) * (WHITE / SPREAD)
        history = (contrast[:, None, None] * self.onsets).flatten(0, 1)
        return torch.mean(self.core.forward(history).unflatten(2, (len(pictures), -1)), 3)

    @torch.no_grad()
    def rates_hz(self, pictures: np.ndarray) -> np.ndarray:
        """The mean maps, for a stack of pictures on the setup's `screen`."""
        batches = torch.tensor(pictures, dtype=torch.float32).split(_AT_ONCE)
        drives = torch.cat([self.readout.forward(self.features(batch)) for batch in batches])
        setup, spec = self.setup, self.setup.spec
        bins = torch.from_numpy(setup.cell_bins[setup.mapped_cells])
        counts = torch.zeros(len(pictures), spec.map_bins**2)
        counts.index_add_(1, bins, functional.softplus(drives))
        return (counts * (1000 / spec.trial_ms)).view(-1, *spec.grid.shape).numpy()


class _Shared(nn.Module):
    """A cell fires too little to settle its weights alone, so neighbours share most of them."""

    points: Tensor
    shares: Tensor

    def __init__(self, predictor: Predictor) -> None:
        super().__init__()
        side_um = predictor.setup.spec.grid.side_um
        grid = Grid(round(side_um / _FIELD_PITCH_UM) + 2, _FIELD_PITCH_UM)
        places = torch.from_numpy(places_px(grid, *predictor.positions_um))
        points, shares = bilinear(places, torch.Size(grid.shape))
        self.register_buffer("points", points)
        self.register_buffer("shares", shares)
        self.predictor = predictor
        self.field = nn.Parameter(torch.full((grid.count**2, predictor.core.features), 0.08))
        nn.init.zeros_(predictor.readout.roots)

    def roots(self) -> Tensor:
        near = functional.embedding_bag(
            self.points, self.field, per_sample_weights=self.shares, mode="sum"
        )
        return near + _OWN * self.predictor.readout.roots


class Predicting(Lesson[Pairs]):
    """The core starts as the clouds left it, and adapts: clouds have no broad light or shade."""

    def __init__(self, predictor: Predictor, usual_counts: np.ndarray, device: str) -> None:
        self.shared = _Shared(predictor)
        usual = torch.as_tensor(usual_counts).clamp(min=_FEWEST_SPIKES)
        predictor.readout.bias.data.copy_(inverse_softplus(usual))
        super().__init__(self.shared, device)
        self.predictor = predictor

    def scores(self, pairs: Pairs, rng: np.random.Generator) -> dict[str, Tensor]:
        readout, counts = self.predictor.readout, self.tensor(pairs.cell_counts)
        features = self.predictor.features(self.tensor(pairs.patterns))
        weights = self.shared.roots().square() * readout.signs
        drives = read(features, readout.first_places_px / readout.stride, weights) + readout.bias
        return {"loss": -log_likelihood(drives, counts).mean()}

    @torch.no_grad()
    def finished(self) -> Predictor:
        self.predictor.readout.roots.copy_(self.shared.roots())
        return self.predictor.cpu()
