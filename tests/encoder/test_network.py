import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from encoder.barcodes import Barcodes, clustered
from encoder.core import Core, windows
from encoder.likeness import correlations
from encoder.network import Encoder
from encoder.presets import PRESETS, Architecture
from encoder.readout import read
from learning.weights import seeded

SEEDS = st.integers(0, 2**31)


@given(SEEDS, st.integers(1, 5), st.integers(2, 6), st.integers(1, 30))
def test_a_readout_is_a_bilinear_sample(seed, rows, columns, cells):
    rng = np.random.default_rng(seed)
    features, weights, places = (
        torch.from_numpy(rng.uniform(-1, high, shape))
        for high, shape in ((1, (rows, columns, 3, 4)), (1, (cells, 4)), (6, (cells, 2)))
    )
    grid = 2 * places.flip(1) / torch.tensor([columns - 1, max(rows - 1, 1)]) - 1
    sampled = functional.grid_sample(
        features.permute(2, 3, 0, 1),
        grid.expand(3, 1, -1, -1),
        padding_mode="border",
        align_corners=True,
    )
    expected = torch.einsum("tfc,cf->tc", sampled[:, :, 0], weights)
    torch.testing.assert_close(read(features, places, weights), expected)


def test_the_poster_preset_has_its_features_and_constraints():
    core = Core(PRESETS["poster"].architecture, 14, bars=False)
    (readout,) = Encoder(core, [np.zeros((3, 2))]).readouts
    torch.nn.init.normal_(readout.roots)
    assert core.features == 288
    assert core.signs.sum() == 0
    assert (readout.weights * readout.signs >= 0).all()
    for filters in (core.lgn_filters(), core.oriented_filters()):
        torch.testing.assert_close(filters.flatten(1).norm(dim=1), torch.ones(len(filters)))


def test_a_quarter_turn_of_the_stimulus_moves_the_oriented_layer_three_rows_on():
    core = seeded(lambda: Core(Architecture((2, 2, 2, 2), (1, 7, 3, 3), 1), 3, bars=False), 0)
    contrast = torch.from_numpy(np.random.default_rng(0).standard_normal((4, 9, 9), np.float32))
    upright, turned = (
        core.eval()(windows(each, 3)).unflatten(3, (6, -1))[..., :2]
        for each in (contrast, contrast.rot90(1, (1, 2)))
    )
    assert upright.std() > 0.01
    torch.testing.assert_close(turned[..., 3:, :], upright.rot90(1, (0, 1))[..., :3, :])


def test_the_drive_depends_on_no_later_frame():
    encoder = Encoder(Core(PRESETS["laptop"].architecture, 8, bars=True), [np.array([[0, 8.0]])])
    first, second = torch.randn(2, 20, 1, 16)
    second[:12] = first[:12]
    same = torch.isclose(*(encoder.eval().drive(each, 0)[:, 0] for each in (first, second)))
    assert same[:12].all()
    assert not same[14:].any()


@given(SEEDS, st.integers(0, 5))
def test_a_turned_barcode_is_its_own_nearest_neighbour(seed, turn):
    signs, layers = np.tile([1, -1], 6), np.repeat([2, 3, 4], 4)
    weights = np.random.default_rng(seed).random((5, 6, 12)) ** 4 * signs
    weights[3] = 2 * np.roll(weights[0], -turn, 0)
    barcodes, cells = Barcodes(weights, signs, layers), np.arange(5)
    for part in ("all", "layer-3", "inhibitory"):
        cosine, turn_deg = barcodes.likeness(cells, cells, part)
        assert (cosine[0, 3], turn_deg[0, 3]) == (pytest.approx(1), 30 * turn)
        np.testing.assert_allclose(cosine, cosine.T)
    assert (barcodes.orientations_deg[0] - barcodes.orientations_deg[3]) % 180 == 30 * turn
    order = clustered(cosine).tolist()
    assert abs(order.index(0) - order.index(3)) == 1


def test_a_negative_has_the_edges_of_its_picture():
    pictures = np.random.default_rng(0).random((3, 6, 6)).repeat(4, 1).repeat(4, 2)
    alike = correlations(1 - pictures, pictures)
    np.testing.assert_allclose(alike["pixels"].diagonal(), -1, atol=1e-4)
    np.testing.assert_allclose(alike["edges"].diagonal(), 1, atol=1e-4)
    assert alike["edges"][0, 1] < 0.8
