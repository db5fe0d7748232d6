import numpy as np
import pytest

from decoder import imports
from decoder.controls import Reference
from decoder.kinds import open_decoder
from simulation import pictures
from simulation.engines.native import NativeEngine
from simulation.setups import Setup


@pytest.fixture(scope="package")
def fitted(prepared_home):
    folder = prepared_home / "setups" / "1"
    setup = Setup.open(folder / "model")
    names = {"optimised": "-starter", "instant": "-starter", "proportional": ""}
    return {
        "engine": NativeEngine(setup),
        "reference": Reference.open(folder / "reference.npz"),
        "calibration": folder / "datasets" / "calibration-2",
        **{
            kind: open_decoder(folder / "decoders" / f"{kind}{level}.safetensors", setup)
            for kind, level in names.items()
        },
    }


def toy_arrays(count):
    """As the thesis stores them, from a cortex that fires in proportion to its light."""
    stimuli = pictures.generate([pictures.blobs], count, 24, seed=5)[:, None]
    return stimuli, np.random.default_rng(0).poisson(6 * stimuli) * (1000 / 150)


def import_arrays(folder, stimuli, activity, axes="row-column"):
    return imports.import_pairs(folder, lambda: stimuli, lambda: activity, axes, lambda _: None)


@pytest.fixture(scope="package")
def toy_dataset(tmp_path_factory):
    import_arrays(folder := tmp_path_factory.mktemp("toy"), *toy_arrays(200))
    return folder
