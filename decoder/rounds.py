"""One round of improving an `optimised` decoder: simulate, then train."""

from collections.abc import Callable

import numpy as np

from decoder.datasets import CHUNK, Pairs, join, simulate_pairs
from decoder.optimised import Optimised
from decoder.schedule import Round
from decoder.training import fit_forward_model, new_forward_model
from simulation import pictures
from simulation.engines.base import Engine
from simulation.setups import Setup

_EXPLORING_STEPS = 20
_TARGET_PICTURES = (*pictures.NATURAL, *pictures.NATURAL, pictures.blobs)


def simulate_chunk(engine: Engine, round_: Round, previous: Optimised | None, index: int) -> Pairs:
    side, seed = engine.setup.spec.led_count, (round_.number, index)

    def simulate(patterns: np.ndarray) -> Pairs:
        return simulate_pairs(engine, patterns, seed=round_.number, stream="training")

    if previous is None:
        return simulate(pictures.generate(pictures.VARIED, CHUNK, side, seed=seed))
    # A quarter of the chunk evokes maps. The rest aims at those: as they are, blurred, and turned.
    shown = simulate(pictures.generate(_TARGET_PICTURES, CHUNK // 4, side, seed=seed))
    maps_hz, grid = shown.rates_hz, engine.setup.spec.grid
    targets_hz = np.concatenate(
        [maps_hz, grid.blur(maps_hz, 2 * grid.pitch_um), maps_hz.swapaxes(1, 2)]
    )
    explorer = Optimised(engine.setup, previous.model, _EXPLORING_STEPS)
    return join([shown, simulate(explorer.decode(targets_hz))])


def train(
    setup: Setup,
    round_: Round,
    previous: Optimised | None,
    pairs: Pairs,
    progress: Callable[[float], None],
) -> Optimised:
    """Continue from `previous`, which is left as it is."""
    model = new_forward_model(setup, seed=0)
    if previous:
        model.load_state_dict(previous.model.state_dict())
    fit_forward_model(model, pairs, epochs=round_.epochs, seed=round_.number, progress=progress)
    return Optimised(setup, model)
