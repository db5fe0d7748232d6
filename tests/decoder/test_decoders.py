from dataclasses import replace

import numpy as np
import pytest
import torch

from decoder import datasets
from decoder.controls import Reference
from decoder.forward import ForwardModel
from decoder.optimised import Optimised
from decoder.proportional import Proportional
from decoder.scale import log_mse
from simulation import pictures
from simulation.engines.native import NativeEngine
from simulation.errors import InputError
from simulation.maps import Grid
from simulation.samples import letter_f
from simulation.setups import Setup


@pytest.fixture(scope="module")
def fitted(prepared_home):
    folder = prepared_home / "setups" / "1"
    setup = Setup.open(folder / "model")
    return {
        "engine": NativeEngine(setup),
        "optimised": Optimised.open(folder / "decoders" / "optimised-starter.safetensors", setup),
        "proportional": Proportional.open(folder / "decoders" / "proportional.safetensors", setup),
        "reference": Reference.open(folder / "reference.npz"),
    }


def test_optimised_beats_proportional_which_beats_replay(fitted):
    engine, shown = fitted["engine"], pictures.generate(pictures.NATURAL, 40, 24, seed=99)
    targets = engine.rates_hz(shown, seed=0, stream="target")

    def error(patterns):
        return log_mse(targets, engine.rates_hz(patterns, 3, seed=0, stream="verification")).mean()

    optimised, proportional = (
        error(fitted[name].decode(targets[:, 0])) for name in ("optimised", "proportional")
    )
    assert optimised < proportional < error(shown) < error(shown[::-1])


@pytest.mark.parametrize("name", ["optimised", "proportional"])
def test_a_pattern_is_in_range_and_lights_the_letter(fitted, name):
    letter = letter_f(Grid(24, 30))
    pattern = fitted[name].decode(25 * letter)
    assert pattern.shape == (24, 24)
    assert 0 <= pattern.min() <= pattern.max() <= 1
    assert np.corrcoef(pattern.ravel(), letter.ravel())[0, 1] > 0.6


@pytest.mark.parametrize("name", ["optimised", "proportional"])
def test_a_target_decodes_alike_alone_and_in_a_stack(fitted, name):
    targets = fitted["reference"].pictures_hz[:10]
    assert np.abs(fitted[name].decode(targets)[9] - fitted[name].decode(targets[9])).mean() < 1e-3


@pytest.mark.parametrize(
    ("target", "said"),
    [
        (np.ones((5, 5)), "24 x 24"),
        (-np.ones((24, 24)), "negative"),
        (np.full((24, 24), np.inf), "infinite"),
    ],
)
def test_a_bad_target_is_refused(fitted, target, said):
    with pytest.raises(InputError, match=said):
        fitted["optimised"].decode(target)


def test_a_decoder_is_refused_on_another_setup(tiny, tmp_path):
    Proportional(tiny, 0.05, 0).save(tmp_path / "d")
    with pytest.raises(InputError, match="another setup"):
        Proportional.open(tmp_path / "d", replace(tiny, spec=replace(tiny.spec, blank_ms=200)))


def test_the_forward_model_uses_the_setups_own_optics_and_their_gradient(tiny):
    pattern = torch.rand(1, 24, 24, generator=torch.Generator().manual_seed(0), requires_grad=True)
    flux = ForwardModel(tiny).flux(pattern)
    expected = tiny.flux(pattern[0].detach().numpy())[tiny.mapped_cells]
    np.testing.assert_allclose(flux[0].detach() * 1e16, expected, rtol=1e-4)
    flux.sum().backward()
    np.testing.assert_allclose(
        pattern.grad.ravel() * 1e16, tiny.optics[tiny.mapped_cells].sum(axis=0), rtol=1e-4
    )


def test_the_best_uniform_light_suits_its_target(fitted):
    reference = fitted["reference"]
    dark, bright = (reference.controls(reference.uniform_hz[level].mean(0)) for level in (0, -1))
    assert dark["uniform"].pattern.max() < 0.3 < 0.5 < bright["uniform"].pattern.min()
    assert not bright["darkness"].pattern.any()


def test_an_interrupted_dataset_resumes_to_the_same_pairs(engine, tmp_path):
    made = []

    def chunk(index):
        made.append(index)
        patterns = pictures.generate(pictures.VARIED, 2, 24, seed=index)
        return datasets.simulate_pairs(engine, patterns, seed=0, stream="training")

    def interrupt(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        datasets.fill(tmp_path / "a", 3, chunk, interrupt)
    for name in "ab":
        datasets.fill(tmp_path / name, 3, chunk, lambda _: None)
    assert made == [0, 1, 2, 0, 1, 2]
    for resumed, whole in zip(*(datasets.read([tmp_path / name]) for name in "ab"), strict=True):
        np.testing.assert_array_equal(resumed, whole)
