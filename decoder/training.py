"""Fitting the forward model."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from decoder.datasets import Pairs
from decoder.forward import ForwardModel, Prediction
from decoder.scale import log_scale
from simulation.setups import Setup

_BATCH = 8
_LEARNING_RATE = 0.01
_TRAIT_PENALTY = 0.003


def new_forward_model(setup: Setup, *, seed: int) -> ForwardModel:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return ForwardModel(setup)


def _loss(prediction: Prediction, cell_counts: Tensor, log_map: Tensor) -> Tensor:
    poisson = functional.poisson_nll_loss(prediction.cell_counts, cell_counts, log_input=False)
    squared = (prediction.log_mean - log_map).square()
    return (
        poisson
        + 10 * squared.mean()
        + 50 * functional.mse_loss(prediction.log_variance, squared.detach())
    )


def fit_forward_model(
    model: ForwardModel,
    pairs: Pairs,
    *,
    epochs: float,
    seed: int,
    progress: Callable[[float], None],
) -> None:
    """Train `model` in place, from wherever it stands."""
    flux = model.flux(torch.from_numpy(pairs.patterns).float())
    counts = torch.from_numpy(pairs.cell_counts.astype("float32"))
    log_maps = torch.from_numpy(log_scale(pairs.rates_hz))
    generator = torch.Generator().manual_seed(seed)
    order = torch.cat(
        [torch.randperm(len(flux), generator=generator) for _ in range(math.ceil(epochs))]
    )
    batches = order[: round(epochs * len(flux))].split(_BATCH)

    optimiser = torch.optim.Adam(
        model.requires_grad_(True).parameters(), betas=(0.9, 0.99), fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, total_steps=len(batches), pct_start=0.1, cycle_momentum=False
    )
    for step, batch in enumerate(batches):
        loss = _loss(model(flux[batch]), counts[batch], log_maps[batch])
        optimiser.zero_grad()
        (loss + _TRAIT_PENALTY * model.traits.square().sum(0).mean()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        progress((step + 1) / len(batches))
