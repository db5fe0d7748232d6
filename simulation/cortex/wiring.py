"""Drawing a projection's synapses.

Sources are drawn exactly, by rejection: a tile of the sheet is picked by an upper bound on its
cells' scores, then a cell in it, which is kept with probability score / bound. The cost follows
the number of contacts, not the number of pairs.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from simulation.compiled import kernel
from simulation.cortex import rules
from simulation.cortex.lsv1m import CONDUCTION_UM_PER_MS, Connection
from simulation.cortex.model import STEPS_PER_MS
from simulation.cortex.rules import X_UM, Y_UM, affinity, field_overlap

_TILE_UM = 100.0
_MOST_CONTACTS = 255  # in one synapse; more are split over several


@dataclass(frozen=True)
class Layer:
    """A population's cells, sorted by tile, so that neighbours share cache lines too."""

    cells: np.ndarray  # (cell, rules.COLUMNS)
    tile_starts: np.ndarray
    tile_centres_um: np.ndarray  # (2, tile)

    @classmethod
    def scatter(cls, count: int, side_um: float, rng: np.random.Generator) -> Self:
        """Place cells uniformly. They have no orientation until `orient`."""
        positions = rng.uniform(-side_um / 2, side_um / 2, (count, 2)).astype(np.float32)
        tiles = np.floor(positions[:, ::-1].astype(float) / _TILE_UM)
        corners, tile_of_cell, counts = np.unique(
            tiles, axis=0, return_inverse=True, return_counts=True
        )
        cells = np.zeros((count, rules.COLUMNS))
        cells[:, [X_UM, Y_UM]] = positions[np.argsort(tile_of_cell, kind="stable")]
        centres = np.ascontiguousarray((corners.T[::-1] + 0.5) * _TILE_UM)
        return cls(cells, np.concatenate([[0], np.cumsum(counts)]), centres)

    def orient(self, orientation_rad: np.ndarray, rng: np.random.Generator) -> None:
        self.cells[:, rules.ORIENTATION] = orientation_rad
        self.cells[:, rules.COSINE] = np.cos(orientation_rad)
        self.cells[:, rules.SINE] = np.sin(orientation_rad)
        self.cells[:, rules.PHASE] = rng.uniform(0, 2 * np.pi, len(self.cells))
        self.cells[:, rules.FIELD_NORM] = _field_norms(self.cells)


class Rows(NamedTuple):
    """A projection in the stored form of `Cortex`."""

    lengths: np.ndarray
    slots: np.ndarray
    weights: np.ndarray


def wire(
    connection: Connection,
    sources: Layer,
    targets: Layer,
    contacts: np.ndarray,
    stride: int,
    rng: np.random.Generator,
) -> Rows:
    """Let each target draw its number of `contacts`, with replacement."""
    reach_um = sum(np.abs(sheet.cells[:, [X_UM, Y_UM]]).max() for sheet in (sources, targets))
    distance_um = np.arange(math.ceil(reach_um * math.sqrt(2)) + 2.0)
    rule = connection.rule
    profiles = np.stack([rule.untuned(distance_um), rule.tuned(distance_um)], axis=1)
    drawn = np.empty(contacts.sum(), np.int32)
    repeats = np.empty(len(drawn), np.uint8)
    ends = _draw(
        targets.cells, contacts, sources.cells, sources.tile_starts, sources.tile_centres_um,
        profiles, rule.kind, rule.parameter, rng, drawn, repeats,
    )  # fmt: skip
    lengths, slots, weights = _transpose(ends, drawn, repeats, len(sources.cells))
    del drawn, repeats
    steps_per_um = STEPS_PER_MS / CONDUCTION_UM_PER_MS if connection.conducted else 0.0
    delay = (
        connection.delay_ms * STEPS_PER_MS,
        connection.delay_jitter_ms * STEPS_PER_MS,
        steps_per_um,
    )
    longest = math.ceil(delay[0] + delay[1] + steps_per_um * len(distance_um))
    _add_delays(lengths, slots, weights, sources.cells, targets.cells, delay, longest, stride, rng)
    return Rows(lengths, slots, weights)


@kernel
def _field_norms(cells: np.ndarray) -> np.ndarray:
    norms = np.empty(len(cells))
    for i in range(len(cells)):
        norms[i] = math.sqrt(field_overlap(cells, i, cells, i))
    return norms


@kernel
def _draw(
    targets: np.ndarray,
    contacts: np.ndarray,
    sources: np.ndarray,
    tile_starts: np.ndarray,
    tile_centres_um: np.ndarray,
    profiles: np.ndarray,
    kind: int,
    parameter: float,
    rng: np.random.Generator,
    drawn: np.ndarray,
    repeats: np.ndarray,
) -> np.ndarray:
    """Fill `drawn` and `repeats` target by target, and return where each target ends."""
    tiles = len(tile_starts) - 1
    bounds, cumulative = np.empty(tiles), np.zeros(tiles + 1)
    guide = np.empty(tiles + 1, np.int64)
    latest = np.full(len(sources), -1, np.int64)
    ends = np.empty(len(targets), np.int64)
    end = 0
    for i in range(len(targets)):
        x, y, start = targets[i, X_UM], targets[i, Y_UM], end
        for tile in range(tiles):
            dx = max(abs(tile_centres_um[0, tile] - x) - _TILE_UM / 2, 0.0)
            dy = max(abs(tile_centres_um[1, tile] - y) - _TILE_UM / 2, 0.0)
            nearest = int(math.sqrt(dx * dx + dy * dy))
            bounds[tile] = profiles[nearest, 0] + profiles[nearest, 1]
            cells = tile_starts[tile + 1] - tile_starts[tile]
            cumulative[tile + 1] = cumulative[tile] + bounds[tile] * cells
        # A guide table makes the search of the cumulative sums a look-up.
        scale, tile = tiles / cumulative[tiles], 0
        for entry in range(tiles + 1):
            while tile < tiles - 1 and cumulative[tile + 1] * scale <= entry:
                tile += 1
            guide[entry] = tile
        remaining = contacts[i]
        while remaining > 0:
            point = rng.random() * cumulative[tiles]
            tile = guide[int(point * scale)]
            while tile < tiles - 1 and cumulative[tile + 1] <= point:
                tile += 1
            # What is left of the draw is uniform too: it picks the cell, then decides.
            place = max(point - cumulative[tile], 0.0) / bounds[tile]
            j = min(tile_starts[tile] + int(place), tile_starts[tile + 1] - 1)
            needed = (place - int(place)) * bounds[tile]
            distance = math.sqrt((sources[j, X_UM] - x) ** 2 + (sources[j, Y_UM] - y) ** 2)
            below = int(distance)
            share = distance - below
            needed -= profiles[below, 0] * (1 - share) + profiles[below + 1, 0] * share
            if needed >= 0:
                tuned = profiles[below, 1] * (1 - share) + profiles[below + 1, 1] * share
                if needed >= tuned:
                    continue
                if needed >= tuned * affinity(kind, parameter, targets, i, sources, j):
                    continue
            remaining -= 1
            if latest[j] >= start and repeats[latest[j]] < _MOST_CONTACTS:
                repeats[latest[j]] += 1
            else:
                latest[j], drawn[end], repeats[end] = end, j, 1
                end += 1
        ends[i] = end
    return ends


@kernel
def _transpose(
    ends: np.ndarray, drawn: np.ndarray, repeats: np.ndarray, source_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Regroup by source: each row's length, then its targets, ascending, and their repeats."""
    lengths = np.zeros(source_count, np.int64)
    for k in range(ends[-1]):
        lengths[drawn[k]] += 1
    cursors = np.zeros(source_count, np.int64)
    for j in range(1, source_count):
        cursors[j] = cursors[j - 1] + lengths[j - 1]
    targets, weights = np.empty(ends[-1], np.uint32), np.empty(ends[-1], np.uint8)
    start = 0
    for i in range(len(ends)):
        for k in range(start, ends[i]):
            place = cursors[drawn[k]]
            targets[place], weights[place] = i, repeats[k]
            cursors[drawn[k]] = place + 1
        start = ends[i]
    return lengths, targets, weights


@kernel
def _add_delays(
    lengths: np.ndarray,
    slots: np.ndarray,
    weights: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    delay: tuple[float, float, float],
    longest: int,
    stride: int,
    rng: np.random.Generator,
) -> None:
    """Turn each row's targets into slots, in place, by a counting sort on delay."""
    fixed, jitter, per_um = delay
    row = np.empty((lengths.max(), 3), np.int64)
    cursors = np.empty(longest + 2, np.int64)
    start = 0
    for j in range(len(lengths)):
        cursors[:] = 0
        for k in range(lengths[j]):
            i = slots[start + k]
            dx, dy = sources[j, X_UM] - targets[i, X_UM], sources[j, Y_UM] - targets[i, Y_UM]
            exact = fixed + per_um * math.sqrt(dx * dx + dy * dy)
            steps = int(exact + (jitter * rng.random() if jitter else 0.0) + 0.5)
            row[k, 0], row[k, 1], row[k, 2] = steps, i, weights[start + k]
            cursors[steps + 1] += 1
        for steps in range(longest + 1):
            cursors[steps + 1] += cursors[steps]
        for k in range(lengths[j]):
            place = start + cursors[row[k, 0]]
            slots[place], weights[place] = row[k, 0] * stride + row[k, 1], row[k, 2]
            cursors[row[k, 0]] += 1
        start += lengths[j]
