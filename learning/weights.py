"""Networks' weights as plain arrays."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import nn


def seeded[Network: nn.Module](build: Callable[[], Network], seed: int) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return build()


def arrays_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: value.cpu().contiguous().numpy() for name, value in network.state_dict().items()}


def tensors_of(weights: Mapping[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(value) for name, value in weights.items()}


class WithFixedArrays(nn.Module):
    """A module whose fixed arrays follow it to a device, but are not among its weights."""

    def keep(self, **arrays: np.ndarray | torch.Tensor) -> None:
        for name, array in arrays.items():
            self.register_buffer(name, torch.as_tensor(array), persistent=False)
