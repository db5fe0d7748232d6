"""The least MSE that any pattern can be expected to score, and whether spikes bear that out.

It minimises the expected MSE alone, for many steps and from very different starts. Run
`benchmarks.decoders` on the home first.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import photograph_patterns, print_table
from benchmarks.site import Site
from decoder.objective import Goal, Objective
from decoder.scale import log_mse, log_scale
from simulation.engines.native import NativeEngine

_TARGETS, _TRIALS, _STEPS = 8, 16, 200


def _descend(objective: Objective, goal: Goal, start: np.ndarray) -> np.ndarray:
    patterns = torch.tensor(start, dtype=torch.float32, requires_grad=True)
    optimiser = torch.optim.Adam([patterns], 0.2, betas=(0.7, 0.9), eps=1e-12)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        objective.errors(patterns, goal).fine.mean().backward()
        optimiser.step()
        schedule.step()
        patterns.data.clamp_(0, 1)
    return patterns.detach().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of PNG files")
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--setup", default="small")
    options = parser.parse_args()
    with Site(options.home.resolve(), options.setup) as site:
        best = site.get(f"setups/{site.setup}/")["default_decoders"]["optimised"]
        setup, decoder = site.open_setup(), site.open_decoder(best)
    engine, objective = NativeEngine(setup), Objective(decoder.model)
    paths = sorted(options.photographs.glob("*.png"))[-_TARGETS:]
    shown = photograph_patterns(paths, setup.spec.leds)
    targets_hz = engine.rates_hz(shown, seed=0, stream="target")[:, 0]
    goal = Goal.of(torch.from_numpy(targets_hz), ["trial"] * len(targets_hz))
    starts = {
        "darkness": 0 * shown,
        "full light": 0 * shown + 1,
        "random LEDs": np.random.default_rng(0).integers(2, size=shown.shape),
    }
    found = {f"MSE alone, from {name}": _descend(objective, goal, s) for name, s in starts.items()}
    rows = []
    for name, patterns in {best: decoder.decode(targets_hz), **found}.items():
        prediction = decoder.model(torch.from_numpy(patterns))
        evoked_hz = engine.rates_hz(patterns, _TRIALS, seed=0, stream="verification")
        variance = log_scale(evoked_hz).var(1, ddof=1).mean()
        missed = np.square(log_scale(evoked_hz).mean(1) - prediction.log_mean.numpy()).mean()
        values = (
            objective.errors(torch.from_numpy(patterns), goal).fine.mean(),
            log_mse(targets_hz[:, None], evoked_hz).mean(),
            variance,
            missed - variance / _TRIALS,
        )
        rows.append([name, *(f"{value:.4f}" for value in values)])
    columns = ["Predicted MSE", "Verified MSE", "Variance between trials", "The model's own error"]
    print_table([f"`{options.setup}`", *columns], rows)


if __name__ == "__main__":
    main()
