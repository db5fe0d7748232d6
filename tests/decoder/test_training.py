from dataclasses import replace

import numpy as np
import pytest
import torch

from decoder.fitting import Course, training_bytes
from decoder.kinds import open_decoder
from decoder.presets import PRESETS, THESIS
from decoder.thesis.decoders import Preprocessing
from decoder.thesis.lesson import weight_count
from learning import files
from learning.datasets import Split, Stream, join
from simulation.errors import InputError


def course(kind, dataset, folder, report=lambda *_: None, device="cpu", **changes):
    return Course([dataset], replace(PRESETS[kind], **changes), folder, report, device)


def fit(kind, fitted, course):
    if kind == "optimised":
        return course.optimised(fitted["engine"].setup)
    return course.instant(fitted["optimised"]) if kind == "instant" else course.thesis(kind)


def test_preprocessing_is_the_thesiss_on_the_training_split_alone(toy_dataset):
    training = join(Stream([toy_dataset]).chunks())
    expected = np.log(training.rates_hz + 1)
    expected = (expected - expected.min()) / np.ptp(expected)
    preprocessing = Preprocessing.measure(Stream([toy_dataset]))
    maps = preprocessing.maps(torch.from_numpy(training.rates_hz))
    np.testing.assert_allclose(maps[:, 0], expected - expected.mean(), atol=1e-5)
    assert preprocessing.picture_mean == pytest.approx(training.patterns.mean(dtype=float))


def test_the_full_size_mlp_is_the_thesiss_and_its_memory_is_foreseen():
    assert weight_count("mlp", 112, 110) == (12_544 + 1) * 24_200 + (24_200 + 1) * 12_100
    assert 9.5e9 < training_bytes("mlp", THESIS["mlp"], 112, 110) < 11e9


@pytest.mark.parametrize("kind", THESIS)
def test_a_thesis_network_learns_keeps_its_best_epoch_and_transfers(
    kind, toy_dataset, tiny, tmp_path
):
    curves = []
    contents, scores = course(
        kind, toy_dataset, tmp_path, lambda _, curve: curves.append(curve), epochs=3
    ).thesis(kind)
    losses = [point["validation_loss"] for point in curves[-1] if "validation_loss" in point]
    assert len(losses) == 3
    assert scores["validation"]["loss"] == pytest.approx(min(losses), rel=1e-5)

    files.write(tmp_path / "file", kind, files.NO_SETUP, contents, {})
    test = join(Stream([toy_dataset], Split.TEST).chunks())
    patterns = open_decoder(tmp_path / "file", tiny).decode(test.rates_hz)
    assert np.square(patterns - test.patterns).mean() < 0.7 * test.patterns.var(dtype=float)
    wider = replace(tiny, spec=replace(tiny.spec, led_count=31, map_bins=33))
    assert open_decoder(tmp_path / "file", wider).decode(np.ones((33, 33))).shape == (31, 31)


@pytest.mark.parametrize("kind", ["cnn-v1", "optimised", "instant"])
def test_an_interrupted_training_resumes_to_the_same_weights(kind, fitted, toy_dataset, tmp_path):
    dataset, seen = toy_dataset if kind in THESIS else fitted["calibration"], []

    def interrupt(done, _):
        seen.append(done)
        if sum(each >= 0.6 for each in seen) == 1:  # once, within the second epoch
            raise InterruptedError

    def weights(folder, report):
        chosen = course(kind, dataset, tmp_path / folder, report, epochs=2, batch_size=32)
        return fit(kind, fitted, chosen).contents.weights

    with pytest.raises(InterruptedError):
        weights("a", interrupt)
    resumed, whole = weights("a", interrupt), weights("b", lambda *_: None)
    assert seen == sorted(set(seen))
    for name in whole:
        np.testing.assert_allclose(resumed[name], whole[name], atol=1e-5, err_msg=name)


def test_a_training_that_diverges_says_so(toy_dataset, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        course("linear", toy_dataset, tmp_path, learning_rate=1e20).thesis("linear")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no GPU")
@pytest.mark.parametrize("kind", ["cnn-v2", "optimised", "instant"])
def test_a_gpu_trains_as_the_cpu_does(kind, fitted, tmp_path):
    losses = {}
    for device in ("cpu", "cuda"):

        def report(_, curve, device=device):
            losses[device] = curve[-1]["loss"]

        fit(
            kind,
            fitted,
            course(kind, fitted["calibration"], tmp_path / device, report, device, epochs=1),
        )
    assert losses["cuda"] == pytest.approx(losses["cpu"], rel=0.1)
