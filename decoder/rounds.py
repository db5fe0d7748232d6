"""The trials of one round of fitting an `optimised` decoder."""

import numpy as np

from decoder.optimised import Optimised
from decoder.schedule import Round
from learning.datasets import CHUNK, Pairs, join, simulate_pairs
from simulation import pictures
from simulation.engines.base import Engine

_EXPLORING_STEPS = 20
_TARGET_PICTURES = (*pictures.NATURAL, *pictures.NATURAL, pictures.blobs)
#: Where light can suppress: the least and most by which light and targets are scaled.
_DIMMING, _TARGET_GAINS = (0.02, 1.0), (0.2, 8.0)
#: Not quite 0, since equal patterns would repeat one trial.
_DARK, _DARK_EVERY = 1e-3, 8


def _factors(bounds: tuple[float, float], count: int, rng: np.random.Generator) -> np.ndarray:
    low, high = np.log(bounds)
    return np.asarray(np.exp(rng.uniform(low, high, (count, 1, 1))))


def _dimmed(patterns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half as they are, and the rest dim or dark: most suppression comes with the first light."""
    factors = _factors(_DIMMING, len(patterns), rng)
    factors[: len(patterns) // 2], factors[: len(patterns) // _DARK_EVERY] = 1, _DARK
    return np.asarray(patterns * rng.permutation(factors))


def _thinned(patterns: np.ndarray, white: float, rng: np.random.Generator) -> np.ndarray:
    """As much light as pictures have, from all their LEDs dimmed or from a few at full drive."""
    kept = np.maximum(_factors((white / 2, 1), len(patterns), rng), white)
    return np.asarray(patterns * white / kept * (rng.random(patterns.shape) < kept))


def simulate_chunk(
    engine: Engine, round_: Round, previous: Optimised | None, numbers: range
) -> Pairs:
    side, seed = engine.setup.spec.led_count, (round_.number, numbers.start // CHUNK)

    suppresses, rng = engine.setup.spec.can_suppress, np.random.default_rng((*seed, 1))
    white = engine.setup.spec.white_drive

    def simulate(patterns: np.ndarray) -> Pairs:
        return simulate_pairs(engine, patterns.astype(np.float16), round_.number)

    if previous is None:
        patterns = pictures.generate(pictures.VARIED, CHUNK, side, seed=seed)
        patterns = _thinned(patterns, white, rng) if white < 1 else patterns
        return simulate(_dimmed(patterns, rng) if suppresses else patterns)
    # A quarter of the chunk evokes maps. The rest aims at those: as they are, blurred, and turned.
    shown = simulate(white * pictures.generate(_TARGET_PICTURES, CHUNK // 4, side, seed=seed))
    maps_hz, grid = shown.rates_hz, engine.setup.spec.grid
    blurred_hz = grid.blur(maps_hz, 2 * grid.pitch_um)
    if suppresses:  # pictures then leave the map near rest, and chosen LEDs take it much further
        blurred_hz = blurred_hz * _factors(_TARGET_GAINS, len(maps_hz), rng)
        blurred_hz = blurred_hz.clip(max=engine.setup.spec.max_rate_hz)
    targets_hz = np.concatenate([maps_hz, blurred_hz, maps_hz.swapaxes(1, 2)])
    explorer = Optimised(engine.setup, previous.model, steps=_EXPLORING_STEPS)
    return join([shown, simulate(explorer.decode(targets_hz))])
