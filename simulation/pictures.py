"""Generated pictures in [0, 1], which serve as LED patterns for fitting and testing."""

from collections.abc import Callable, Sequence

import numpy as np

Generator = Callable[[int, np.random.Generator], np.ndarray]


def _filtered_noise(
    side: int, rng: np.random.Generator, gain: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Standardised noise, with a gain for each frequency in cycles per picture."""
    axis = np.fft.fftfreq(2 * side, 1 / side)  # made twice as wide, since it is periodic
    spectrum = np.fft.fft2(rng.standard_normal((2 * side, 2 * side))) * gain(
        np.hypot(axis[:, None], axis)
    )
    noise = np.fft.ifft2(spectrum).real[:side, :side]
    return np.asarray((noise - noise.mean()) / noise.std())


def pink_noise(side: int, rng: np.random.Generator) -> np.ndarray:
    """Noise whose amplitude falls about as 1/f, as in photographs."""
    slope = rng.uniform(1.0, 1.6)
    noise = _filtered_noise(side, rng, lambda f: np.maximum(f, 0.5) ** -slope)
    return np.asarray(np.clip(rng.uniform(0.25, 0.65) + rng.uniform(0.15, 0.3) * noise, 0, 1))


def dead_leaves(side: int, rng: np.random.Generator) -> np.ndarray:
    """Overlapping discs of every size, which have the edges that noise lacks."""
    y, x = np.ogrid[:side, :side]
    exponent = np.exp(rng.uniform(-0.3, 0.8))
    picture = np.full((side, side), rng.random() ** exponent)
    radii = side * np.exp(rng.uniform(np.log(0.02), np.log(0.4), rng.integers(15, 80)))
    for radius in np.sort(radii)[::-1]:
        row, column = rng.uniform(0, side, 2)
        picture[(y - row) ** 2 + (x - column) ** 2 < radius**2] = rng.random() ** exponent
    return picture


def blobs(side: int, rng: np.random.Generator) -> np.ndarray:
    """Smooth patches, from one to a few columns wide."""
    cutoff = side * np.exp(rng.uniform(np.log(0.015), np.log(0.1)))
    noise = _filtered_noise(side, rng, lambda f: np.exp(-((f / cutoff) ** 2) / 2))
    return np.asarray(np.clip(rng.uniform(-0.3, 0.6) + rng.uniform(0.3, 1.2) * noise, 0, 1))


def dots(side: int, rng: np.random.Generator) -> np.ndarray:
    """Single LEDs, lit at random with a density that varies over the array."""
    density = rng.uniform(0.05, 0.7) + rng.uniform(0, 0.6) * (pink_noise(side, rng) - 0.45)
    return np.asarray(
        (rng.random((side, side)) < density) * rng.random((side, side)) ** rng.uniform(0, 0.6)
    )


GENERATORS: dict[str, Generator] = {
    "dead-leaves": dead_leaves,
    "pink-noise": pink_noise,
    "blobs": blobs,
    "dots": dots,
}
#: The generators whose statistics are those of photographs.
NATURAL: tuple[Generator, ...] = (dead_leaves, pink_noise)
VARIED: tuple[Generator, ...] = (dead_leaves, dots, blobs, dots, pink_noise, dots, blobs, dots)


def generate(
    generators: Sequence[Generator], count: int, side: int, *, seed: int | Sequence[int]
) -> np.ndarray:
    """`count` pictures, from each generator in turn."""
    rng = np.random.default_rng(seed)
    return np.array([generators[i % len(generators)](side, rng) for i in range(count)], np.float32)
