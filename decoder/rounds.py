"""The trials of one round of fitting an `optimised` decoder."""

import numpy as np

from decoder.optimised import Optimised
from decoder.schedule import Round
from learning.datasets import CHUNK, Pairs, join, simulate_pairs
from simulation import pictures
from simulation.engines.base import Engine
from simulation.trials import repeated

_EXPLORING_STEPS = 20
_TARGET_PICTURES = (*pictures.NATURAL, *pictures.NATURAL, pictures.blobs)


def simulate_chunk(
    engine: Engine, round_: Round, previous: Optimised | None, numbers: range
) -> Pairs:
    side, seed = engine.setup.spec.led_count, (round_.number, numbers.start // CHUNK)

    def simulate(patterns: np.ndarray) -> Pairs:
        return simulate_pairs(
            engine, list(repeated(patterns.astype(np.float16), 1, round_.number, "training"))
        )

    if previous is None:
        return simulate(pictures.generate(pictures.VARIED, CHUNK, side, seed=seed))
    # A quarter of the chunk evokes maps. The rest aims at those: as they are, blurred, and turned.
    shown = simulate(pictures.generate(_TARGET_PICTURES, CHUNK // 4, side, seed=seed))
    maps_hz, grid = shown.rates_hz, engine.setup.spec.grid
    targets_hz = np.concatenate(
        [maps_hz, grid.blur(maps_hz, 2 * grid.pitch_um), maps_hz.swapaxes(1, 2)]
    )
    explorer = Optimised(engine.setup, previous.model, steps=_EXPLORING_STEPS)
    return join([shown, simulate(explorer.decode(targets_hz))])
