"""A cell's barcode is its readout's weights: a row per orientation, and a column per feature."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform


class Likeness(NamedTuple):
    cosine: np.ndarray
    #: How far anticlockwise the other cell's barcode was turned for it.
    turn_deg: np.ndarray


class Barcodes(NamedTuple):
    weights: np.ndarray  # (cell, orientation, feature); those of inhibitory features are negative
    signs: np.ndarray  # (feature,)
    layers: np.ndarray  # (feature,)

    @property
    def step_deg(self) -> float:
        return float(180 / self.weights.shape[1])

    @property
    def orientations_deg(self) -> np.ndarray:
        """Of each cell's strongest row. 0° is horizontal, and angles run anticlockwise."""
        return np.asarray(self.step_deg * np.abs(self.weights).sum(2).argmax(1))

    def likeness(self, cells: np.ndarray, others: np.ndarray, part: str = "all") -> Likeness:
        """The highest cosine over all turns, shaped (cell, other)."""
        columns = {
            "all": self.signs != 0,
            **{f"layer-{layer}": self.layers == layer for layer in (2, 3, 4)},
            "excitatory": self.signs > 0,
            "inhibitory": self.signs < 0,
        }[part]
        codes = self.weights[..., columns]
        codes = codes / (np.linalg.norm(codes, axis=(1, 2), keepdims=True) + 1e-20)
        cosines = np.array(
            [
                np.tensordot(codes[cells], np.roll(codes[others], turn, 1), ((1, 2), (1, 2)))
                for turn in range(codes.shape[1])
            ]
        )
        return Likeness(cosines.max(0), self.step_deg * cosines.argmax(0))


def clustered(cosine: np.ndarray) -> np.ndarray:
    """An order of the cells that puts like beside like."""
    if len(cosine) < 2:
        return np.arange(len(cosine))
    return np.asarray(
        leaves_list(linkage(squareform((1 - cosine).clip(0), checks=False), "average"))
    )
