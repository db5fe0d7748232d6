"""The wiring, against the model's definition worked out by brute force."""

import numpy as np
import pytest

from simulation.cortex import lsv1m, rules
from simulation.cortex.build import build_cortex, plan_populations
from simulation.cortex.orientation import OrientationMap
from simulation.cortex.wiring import Layer, wire


def sheet(count, side_um, seed):
    rng = np.random.default_rng(seed)
    made = Layer.scatter(count, side_um, rng)
    made.orient(rng.uniform(0, np.pi, count), rng)
    return made


def normal(x, sigma):
    return np.exp(-(x**2) / (2 * sigma**2)) / (sigma * np.sqrt(2 * np.pi))


def gabor(cell, x_um, y_um, turn):
    angle = cell[rules.ORIENTATION] + turn
    dx, dy = (x_um - cell[rules.X_UM]) / 1000, (y_um - cell[rules.Y_UM]) / 1000
    x, y = dx * np.cos(angle) + dy * np.sin(angle), dy * np.cos(angle) - dx * np.sin(angle)
    envelope = np.exp(-(x**2 + 0.16 * y**2) / (2 * 0.17**2))
    return envelope * np.cos(2 * np.pi * 0.8 * x + cell[rules.PHASE]), envelope


def field_correlations(target, sources):
    x_um, y_um = np.meshgrid(*[np.arange(-2400, 2400, 80.0)] * 2)
    fields = np.array([gabor(cell, x_um, y_um, 0)[0].ravel() for cell in (target, *sources)])
    fields /= np.linalg.norm(fields, axis=1, keepdims=True)
    return fields[1:] @ fields[0]


def expected_scores(source, target, one, many):
    x_um, y_um = many[:, rules.X_UM], many[:, rules.Y_UM]
    d = np.hypot(x_um - one[rules.X_UM], y_um - one[rules.Y_UM])
    turn = np.abs(
        (many[:, rules.ORIENTATION] - one[rules.ORIENTATION] + np.pi / 2) % np.pi - np.pi / 2
    )
    stripes, envelope = gabor(one, x_um, y_um, np.pi / 2)
    c = field_correlations(one, many)

    def hyperbolic(alpha, theta):
        return np.exp(-alpha * np.sqrt(theta**2 + d**2))

    return {
        ("LGN_ON", "L4E"): np.maximum(stripes, 0) + 0.085 * envelope,
        ("LGN_OFF", "L4I"): np.maximum(-stripes, 0) + 0.085 * envelope,
        ("L4E", "L4E"): hyperbolic(0.013944, 207.76) * normal(c - 1, 1.3),
        ("L4I", "L4E"): hyperbolic(0.012614, 237.54) * normal(c + 1, 1.3),
        ("L4E", "L23E"): hyperbolic(0.017452, 154.45) * normal(turn, 1.3),
        ("L23E", "L23E"): normal(d, 270) + 4 * normal(d, 1000) * normal(turn, 1.3),
        ("L23I", "L23E"): hyperbolic(0.014948, 189.59),
        ("L23E", "L4I"): normal(d, 100) * normal(turn, 3.0),
    }[source, target]


@pytest.mark.parametrize(
    "ends",
    [
        *(("LGN_ON", "L4E"), ("LGN_OFF", "L4I"), ("L4E", "L4E"), ("L4I", "L4E")),
        *(("L4E", "L23E"), ("L23E", "L23E"), ("L23I", "L23E"), ("L23E", "L4I")),
    ],
)
def test_sources_are_drawn_in_proportion_to_their_scores(ends):
    (connection,) = (
        p for p in lsv1m.CONNECTIONS if (p.projection.source, p.projection.target) == ends
    )
    sources, targets, draws = sheet(500, 1500, 1), sheet(1, 600, 2), 1_000_000
    rows = wire(connection, sources, targets, np.array([draws]), 256, np.random.default_rng(3))
    drawn = np.bincount(np.repeat(np.arange(500), rows.lengths), rows.weights, 500)
    scores = expected_scores(*ends, targets.cells[0], sources.cells)
    expected = draws * scores / scores.sum()
    assert drawn.sum() == draws
    assert (np.abs(drawn - expected) < 5 * np.sqrt(expected + 1)).all()


def test_the_full_model_has_its_published_size():
    assert [p.count for p in plan_populations(5000, 1500)] == [37500, 9375, 37500, 9375, 7200, 7200]


def test_every_cell_has_its_number_of_contacts(tiny):
    cortex, contacts = tiny.cortex, {}
    for index, projection in enumerate(cortex.projections):
        synapses = cortex.synapses(index)
        total = np.bincount(synapses.target, synapses.weight_ns / projection.weight_ns)
        contacts[projection.source, projection.target] = total.round()
    fixed = {
        **{("L4I", "L4E"): 200, ("L4I", "L4I"): 120, ("L4E", "L23E"): 404, ("L4E", "L23I"): 242},
        **{("L23E", "L23E"): 1435, ("L23E", "L23I"): 861, ("L23I", "L23E"): 460},
        **{("L23I", "L23I"): 276, ("L23E", "L4E"): 160, ("L23E", "L4I"): 96},
    }
    assert len(contacts) == 16
    for ends, count in fixed.items():
        assert set(contacts[ends]) == {count}
    for target, total, least, most in (("L4E", 640, 45, 94), ("L4I", 384, 56, 83)):
        afferents = contacts["LGN_ON", target]
        assert (afferents.min(), afferents.max()) == (least, most)
        assert (afferents == contacts["LGN_OFF", target]).all()
        assert (contacts["L4E", target] == total - 2 * afferents).all()


def test_delays_follow_distance_and_rows_ascend(tiny):
    cortex = tiny.cortex
    for index, connection in enumerate(lsv1m.CONNECTIONS):
        synapses, rows = cortex.synapses(index), cortex.rows(index)
        a = cortex.cells[connection.projection.source].start + synapses.source
        b = cortex.cells[connection.projection.target].start + synapses.target
        distance_um = np.hypot(cortex.x_um[a] - cortex.x_um[b], cortex.y_um[a] - cortex.y_um[b])
        excess = (
            synapses.delay_steps / 10
            - connection.delay_ms
            - connection.conducted * distance_um / 300
        )
        assert -0.0501 < excess.min() <= 0.01
        assert -0.01 <= excess.max() - connection.delay_jitter_ms < 0.0501
        slots = cortex.slots[rows[0] : rows[-1]].astype(int)
        assert (np.diff(slots)[np.diff(synapses.source) == 0] >= 0).all()


def test_the_seed_decides_the_cortex():
    first, again, other = (build_cortex(500, 400, seed=seed).arrays() for seed in (1, 1, 2))
    for name in first:
        np.testing.assert_array_equal(first[name], again[name])
    assert not np.array_equal(first["x_um"], other["x_um"])


def test_the_orientation_map_has_about_three_pinwheels_per_square_millimetre():
    x_um, y_um = np.meshgrid(*[np.arange(-100, 100) * 46.9] * 2)
    z = np.exp(2j * OrientationMap(10_000, np.random.default_rng(0)).at(x_um, y_um))
    corners = [z[:-1, :-1], z[:-1, 1:], z[1:, 1:], z[1:, :-1]]
    winding = sum(np.angle(corners[i] / corners[i - 1]) for i in range(4)) / (2 * np.pi)
    assert np.abs(winding).round().sum() / (199 * 0.0469) ** 2 == pytest.approx(3.1, rel=0.12)
