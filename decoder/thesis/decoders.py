"""A thesis network with its preprocessing, as a decoder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from decoder.base import Decoder
from decoder.limits import Limits
from decoder.target_kinds import TargetKind
from decoder.thesis import networks
from learning.datasets import Stream
from learning.files import Contents
from learning.weights import arrays_of, tensors_of
from simulation.errors import InputError
from simulation.setups import Setup


@dataclass(frozen=True)
class Preprocessing:
    """The thesis's sections 2.3 and 2.4, with constants from the training split."""

    map_side: int
    picture_side: int
    log_low: float
    log_span: float
    map_mean: float
    picture_mean: float

    @classmethod
    def measure(cls, training: Stream) -> Self:
        low, high, log_total, picture_total = np.inf, -np.inf, 0.0, 0.0
        for pairs in training.chunks():
            logs = np.log1p(pairs.rates_hz)
            low, high = min(low, float(logs.min())), max(high, float(logs.max()))
            log_total += float(logs.mean((1, 2), dtype=float).sum())
            picture_total += float(pairs.patterns.mean((1, 2), dtype=float).sum())
        if high <= low:
            raise InputError(
                "Every map of the training split is flat, so there is nothing to learn."
            )
        return cls(
            pairs.rates_hz.shape[-1],
            pairs.patterns.shape[-1],
            low,
            high - low,
            (log_total / training.count - low) / (high - low),
            picture_total / training.count,
        )

    def maps(self, rates_hz: Tensor) -> Tensor:
        """A map of another size is stretched. Each bin keeps a value that a trial could give."""
        logs = functional.interpolate(
            rates_hz[:, None].log1p(), self.map_side, mode="nearest-exact"
        )
        return (logs - self.log_low) / self.log_span - self.map_mean


def contents(network: nn.Module, preprocessing: Preprocessing) -> Contents:
    return Contents(asdict(preprocessing), arrays_of(network))


class ThesisDecoder(Decoder):
    transfers = True

    def __init__(self, setup: Setup, network: nn.Module, preprocessing: Preprocessing) -> None:
        super().__init__(setup)
        self.network, self.preprocessing = network.eval().requires_grad_(False), preprocessing

    def _decode(
        self, targets_hz: np.ndarray, kinds: Sequence[TargetKind], limits: Limits
    ) -> np.ndarray:
        centred = self.network(self.preprocessing.maps(torch.from_numpy(targets_hz)))
        pictures = functional.interpolate(centred, self.setup.spec.led_count, mode="bilinear")
        return np.asarray(pictures[:, 0] + self.preprocessing.picture_mean)

    def contents(self) -> Contents:
        return contents(self.network, self.preprocessing)

    @classmethod
    def restore(
        cls, setup: Setup, settings: dict[str, Any], weights: dict[str, np.ndarray]
    ) -> Self:
        preprocessing = Preprocessing(**settings)
        with torch.device("meta"):  # so that only the file's own weights take memory
            network = networks.build(cls.kind, preprocessing.map_side, preprocessing.picture_side)
        network.load_state_dict(tensors_of(weights), assign=True)
        return cls(setup, network, preprocessing)


class Linear(ThesisDecoder):
    kind = "linear"


class Mlp(ThesisDecoder):
    kind = "mlp"


class CnnV1(ThesisDecoder):
    kind = "cnn-v1"


class CnnV2(ThesisDecoder):
    kind = "cnn-v2"
