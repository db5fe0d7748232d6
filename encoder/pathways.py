"""Both ends of the chain on one setup: from pictures to maps, and from maps to pictures."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import torch

from encoder.core import Core
from encoder.likeness import column_correlations, correlations
from encoder.prediction import Predicting, Predictor
from encoder.presets import PREDICTING, READING, Architecture
from encoder.reader import Perceiving, Reader, covered
from learning import files
from learning.datasets import Split, Stream, join
from learning.training import train
from learning.weights import arrays_of, seeded, tensors_of
from simulation.setups import Setup


@dataclass(frozen=True, eq=False)
class Pathway:
    predictor: Predictor
    reader: Reader

    @classmethod
    def fit(
        cls,
        core: Core,
        setup: Setup,
        scenes: Path,
        checkpoints: Path,
        report: Callable[[str, float], None],
        device: str = "cpu",
    ) -> Self:
        """From the pairs that `scenes.view` stored. It resumes from its checkpoints."""
        data, reader = partial(Stream, [scenes]), seeded(partial(Reader, setup), READING.seed)
        usual_hz, usual_counts = (
            np.sum([getattr(pairs, name).sum(0) for pairs in data().chunks()], 0) / data().count
            for name in ("rates_hz", "cell_counts")
        )
        reader.usual_hz.copy_(torch.as_tensor(usual_hz))
        predicting = Predicting(Predictor(deepcopy(core), setup), usual_counts, device)
        train(
            predicting,
            data,
            PREDICTING,
            checkpoints / "predictor",
            lambda done, _: report("Fitting every cell's readout", done / 2),
        )
        train(
            Perceiving(reader, device),
            data,
            READING,
            checkpoints / "reader",
            lambda done, _: report("Training the reader", (1 + done) / 2),
        )
        return cls(predicting.finished(), reader.cpu())

    def scores(self, scenes: Path) -> dict[str, float]:
        """Mean correlations over the test scenes, each seen once."""
        spec, pairs = self.reader.spec, join(Stream([scenes], Split.TEST).chunks())
        predicted_hz = self.predictor.rates_hz(pairs.patterns)
        columns = column_correlations(spec.grid, predicted_hz, pairs.rates_hz).mean()
        alike = correlations(self.reader.read(pairs.rates_hz), covered(pairs.patterns, spec))
        means = {"columns": columns, **{name: own.diagonal().mean() for name, own in alike.items()}}
        return {name: float(mean) for name, mean in means.items()}

    def save(self, path: Path) -> None:
        core = self.predictor.core
        settings = {"architecture": asdict(core.architecture), "lags": core.lags}
        weights = {
            f"{part}/{name}": array
            for part, network in vars(self).items()
            for name, array in arrays_of(network).items()
        }
        fingerprint = self.predictor.setup.fingerprint
        files.write(path, "pathway", fingerprint, files.Contents(settings, weights), {})

    @classmethod
    def open(cls, path: Path, setup: Setup) -> Self:
        header, weights = files.read(path)
        settings = header.settings
        core = Core(Architecture(**settings["architecture"]), settings["lags"], bars=False)
        pathway = cls(Predictor(core, setup), Reader(setup))
        for part, network in vars(pathway).items():
            network.load_state_dict(tensors_of(files.group(weights, part)))
            network.eval().requires_grad_(False)
        return pathway
