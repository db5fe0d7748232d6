"""Files of earlier releases, which are rewritten once, and files that merely lack weights."""

from functools import partial

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from decoder.forward import ForwardModel
from decoder.instant import Instant
from decoder.kinds import open_decoder, open_foreign
from decoder.optimised import Optimised
from decoder.unet import UNet
from decoder.upgrading import upgrade_file
from learning import files
from learning.datasets import Split, Stream, read_chunk
from learning.upgrading import upgrade_chunk
from learning.weights import seeded
from simulation import storage
from simulation.errors import DamagedError, InputError
from tests.decoder.test_interneurons import LEFT, with_opsin


def untrained(setup):
    instant = Instant(setup, seeded(partial(UNet, setup), 1))
    return Optimised(setup, seeded(partial(ForwardModel, setup), 1), instant)


def without(part, weights):
    assert any(part in name for name in weights)
    return {name: array for name, array in weights.items() if part not in name}


def store_as_earlier(path, kind, setup, weights, **metadata):
    metadata |= {"format_version": "1", "kind": kind, "settings": '{"steps": 15}'}
    save_file(weights, path, {**metadata, "setup": setup.fingerprint})


def test_a_decoder_of_the_first_release_gets_the_power_law_and_keeps_its_patterns(tiny, tmp_path):
    decoder, path = untrained(tiny), tmp_path / "old"
    store_as_earlier(path, "optimised", tiny, without("column_noise", decoder.contents().weights))
    downloaded = open_decoder(path, tiny)
    upgrade_file(path, lambda: tiny)
    assert files.read(path)[1].keys() == decoder.contents().weights.keys()
    for opened in (downloaded, open_decoder(path, tiny)):
        np.testing.assert_array_equal(opened.decode(10.0 * LEFT), decoder.decode(10.0 * LEFT))
    stamp = storage.stamp(path)
    upgrade_file(path, lambda: pytest.fail("The setup is not needed again."))
    assert storage.stamp(path) == stamp


@pytest.mark.parametrize("populations", [("L23I",), ("L23E", "L23I")])
def test_earlier_decoders_go_on_ignoring_the_interneurons(tiny, tmp_path, populations):
    """Their files have the weights of a setup with the opsin in L23E alone."""
    setup, earlier = with_opsin(tiny, *populations), untrained(tiny)
    for decoder in (earlier, earlier.warm_start):
        path = tmp_path / decoder.kind
        store_as_earlier(path, decoder.kind, setup, decoder.contents().weights, record="{}")
        upgrade_file(path, lambda: setup)
    optimised, instant = (open_foreign(tmp_path / kind, setup) for kind in ("optimised", "instant"))
    assert not optimised.model.inhibition(torch.ones(1, 24, 24)).any()
    assert not optimised.warm_start.network.interneurons().any()
    assert not instant.network.interneurons().any()


@pytest.mark.parametrize(
    ("part", "is_earlier"),
    [
        *((part, False) for part in ("column_noise", "inhibition", "interneurons")),
        *((part, True) for part in ("column_noise", "inhibition.kernel", "traits")),
    ],
)
def test_a_file_that_merely_lacks_weights_is_refused(tiny, tmp_path, part, is_earlier):
    setup, path = with_opsin(tiny, "L23E", "L23I"), tmp_path / "file"
    settings, weights = untrained(setup).contents()
    lacking = files.Contents(settings, without(part, weights))
    if is_earlier:
        store_as_earlier(path, "optimised", setup, lacking.weights, record="{}")
    else:
        files.write(path, "optimised", setup.fingerprint, lacking, {})
    upgrade_file(path, lambda: setup)
    with pytest.raises(InputError, match="do not fit"):
        open_foreign(path, setup)


def test_a_chunk_of_the_first_release_becomes_all_for_training(tmp_path):
    arrays = {name: np.ones((5, 2, 2)) for name in ("patterns", "cell_counts", "rates_hz")}
    storage.save_arrays(path := tmp_path / "00000.npz", arrays)
    with pytest.raises(DamagedError):
        read_chunk(path)
    upgrade_chunk(path)
    assert [Stream([tmp_path], split).count for split in Split] == [5, 0, 0]
    stamp = storage.stamp(path)
    upgrade_chunk(path)
    assert storage.stamp(path) == stamp
