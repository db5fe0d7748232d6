"""Reading the optogenetic trials of a datastore. It is unpickled here, and nowhere else."""

import os
from pathlib import Path
from typing import Any

import mozaik
import numpy as np
from mozaik.storage.datastore import PickledDataStore
from mozaik.tools.distribution_parametrization import MozaikExtendedParameterSet
from mozaik.tools.mozaik_parametrized import MozaikParametrized

from .channel import FOLDER, Channel, RefusalError

_STORED_LIGHT = "optical_stimulation_array_compressed"


def _light(stored: dict[str, Any], stimulus: Any) -> np.ndarray:
    """(x, y, time), as the datastore has it, or else as its stimulus makes it again."""
    array = stimulus.direct_stimulation_parameters
    if (compressed := stored.get(str(array))) is not None:
        compressed.seek(0)
        return np.asarray(np.load(compressed)["arr_0"])
    axis_um = np.arange(0, array.size + array.spacing, array.spacing) - array.size / 2
    make = mozaik.load_component(array.stimulating_signal)
    x_um, y_um = np.meshgrid(axis_um, axis_um, indexing="ij")
    return np.asarray(
        make(None, x_um, y_um, array.update_interval, array.stimulating_signal_parameters)
    )


def _pattern(stored: dict[str, Any], stimulus: Any, sheet: str) -> np.ndarray:
    try:
        light = _light(stored, stimulus)
    except Exception as error:
        raise RefusalError(
            f"The datastore did not store its light, and making it again failed: {error}. Its maps "
            "can still become targets."
        ) from error
    array, peak = stimulus.direct_stimulation_parameters, light.max(2)
    lit = light[:, :, light.any((0, 1))]
    if not (lit == peak[:, :, None]).all():
        raise RefusalError("Its light changes during a trial, so it is not one pattern.")
    if sheet not in array.sheet_list:
        raise RefusalError(f"Its light was not on {sheet}.")
    return np.asarray(peak * array.sheet_intensity_scaler[array.sheet_list.index(sheet)])


def run(channel: Channel) -> None:
    folder, sheet = channel.request["folder"], channel.request["sheet"]
    os.chdir(Path(folder).parent)  # where Mozaik ran, unless the datastore has moved
    mozaik.setup_mpi()
    parameters = MozaikExtendedParameterSet({"root_directory": folder, "store_stimuli": False})
    store = PickledDataStore(load=True, parameters=parameters, replace=True)
    positions = store.get_neuron_positions()
    if sheet not in positions:
        raise RefusalError(f"The datastore has no sheet {sheet}. It has {', '.join(positions)}.")
    if store.block.annotations.get("simulation_log", {}).get("explosion_detected"):
        raise RefusalError("Mozaik aborted this run, because its activity exploded.")
    sheets = MozaikExtendedParameterSet(store.block.annotations["sheet_parameters"])
    np.save(FOLDER / "positions.npy", positions[sheet][:2] * sheets[sheet].magnification_factor)
    number = {int(cell): index for index, cell in enumerate(store.get_sheet_ids(sheet))}
    stored = {
        str(MozaikParametrized.idd(result.stimulus_id).direct_stimulation_parameters): result.value
        for result in store.analysis_results
        if getattr(result, "value_name", "") == _STORED_LIGHT and result.sheet_name == sheet
    }
    for index, segment in enumerate(store.get_segments()):
        stimulus = MozaikParametrized.idd(segment.annotations["stimulus"])
        is_optical = (stimulus.direct_stimulation_name or "").startswith("OpticalStimulatorArray")
        if not (is_optical and segment.annotations["sheet_name"] == sheet):
            continue
        counts = np.full(len(number), -1)  # for a cell that was not recorded
        for train in segment.spiketrains:
            counts[number[int(train.annotations["source_id"])]] = len(train)
        segment.release()
        image = _pattern(stored, stimulus, sheet) if channel.request["patterns"] else np.empty(0)
        np.savez(FOLDER / f"trial-{index}.npz", counts=counts, image=image)
        spacing_um = stimulus.direct_stimulation_parameters.spacing
        channel.say(trial=index, duration_ms=stimulus.duration, spacing_um=spacing_um)
