"""Patterns as files for Mozaik's `OptogeneticArrayImageStimulus`."""

import io
import json
import zipfile
from collections.abc import Sequence

import numpy as np

from simulation.mozaik.array import MozaikArray
from simulation.mozaik.models import SHEETS
from simulation.setups import Setup


def image_archive(setup: Setup, patterns: Sequence[np.ndarray]) -> bytes:
    """A ZIP of `images/`, whose names sort in the patterns' order, and their settings."""
    array, lit = MozaikArray.of(setup), [SHEETS[name] for name in setup.spec.opsin_populations]
    signal = array.signal()
    parameters = {
        "sheet_list": lit,
        "sheet_intensity_scaler": [1] * len(lit),
        "sheet_transfection_proportion": [1] * len(lit),
        "num_trials": 1,
        "stimulator_array_parameters": array.parameters(),
        "images_path": "images",
        "intensities": [signal.pop("intensity")],
        **signal,
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        settings = {"parameters": parameters, "shift_cells_um": array.shift_um}
        archive.writestr("experiment.json", json.dumps(settings, indent=1))
        for index, pattern in enumerate(patterns):
            with archive.open(f"images/{index:04}.npy", "w") as file:
                np.save(file, array.image(pattern))
    return buffer.getvalue()
