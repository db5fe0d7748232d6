"""Showing patterns through Mozaik's optogenetic experiment, and reporting each trial as it ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from mozaik.experiments import NoStimulation
from mozaik.experiments.optogenetic import CorticalStimulationWithOptogeneticArray
from mozaik.tools.distribution_parametrization import MozaikExtendedParameterSet

from . import workflow
from .channel import FOLDER, Channel, RefusalError
from .export import digest_of

_EXPLODED = "Mozaik aborted the run: its explosion monitoring found the activity too high."


def signal(sheet: Any, x: Any, y: Any, interval_ms: float, parameters: Any) -> np.ndarray:
    """What Mozaik calls for the value of each LED, as (x, y, time)."""
    image = np.load(FOLDER / f"image-{parameters.pattern}.npy")
    times_ms = np.arange(0, parameters.duration, interval_ms)
    lit = (times_ms >= parameters.onset_time) & (times_ms < parameters.offset_time)
    return np.asarray(parameters.intensity * image[:, :, None] * lit)


class _WarmUp(NoStimulation):  # type: ignore[misc]
    def run(self, data_store: Any, indexes: Any) -> tuple[float, bool]:
        seconds, exploded = super().run(data_store, indexes)
        if exploded:
            raise RefusalError(_EXPLODED)
        return seconds, False


class _Patterns(CorticalStimulationWithOptogeneticArray):  # type: ignore[misc]
    """Each pattern's currents are computed just before it is shown, and dropped after it."""

    def __init__(self, model: Any, channel: Channel) -> None:
        self._channel, self._request = channel, channel.request
        np.load(FOLDER / "light.npy").dump(FOLDER / "light.pickle")
        lit = self._request["lit"]
        array = {
            **self._request["array"],
            "light_source_light_propagation_data": str(FOLDER / "light.pickle"),
        }
        parameters = {
            "sheet_list": lit,
            "sheet_intensity_scaler": [1] * len(lit),
            "sheet_transfection_proportion": [1] * len(lit),
            "num_trials": 1,
            "stimulator_array_parameters": array,
        }
        super().__init__(model, MozaikExtendedParameterSet(parameters))
        # Optoscribe numbers the cells sheet by sheet.
        ids = np.concatenate([workflow.cell_ids(model.sheets[n]) for n in self._request["sheets"]])
        self._number = np.full(ids.max() + 1, -1)
        self._number[ids] = np.arange(len(ids))

    @contextmanager
    def _centred(self) -> Iterator[None]:
        """Mozaik's array has an LED at its centre. If ours has none, the cells shift to suit."""
        shift_um, sheets = (
            self._request["shift_um"],
            [self.model.sheets[n] for n in self._request["lit"]],
        )
        places = [sheet.pop.positions.copy() for sheet in sheets]
        for sheet, place in zip(sheets, places):
            sheet.pop.positions = place + np.array([*sheet.cs_2_vf(shift_um, shift_um), 0])[:, None]
        yield
        for sheet, place in zip(sheets, places):
            sheet.pop.positions = place

    def _add(self, pattern: int, trials: int) -> np.ndarray:
        """Return each cell's peak photocurrent, in pA."""
        self.parameters["num_trials"] = trials
        shown = {
            **self.parameters.stimulator_array_parameters,
            "stimulating_signal": f"{__name__}.signal",
            "stimulating_signal_parameters": {**self._request["signal"], "pattern": pattern},
        }
        with self._centred():
            self.append_direct_stim(self.model, MozaikExtendedParameterSet(shown))
        peaks_pa = np.zeros(self._number.max() + 1)
        for (stimulator,) in self.direct_stimulation[-1].values():
            cells = self._number[stimulator.stimulated_cells.astype(int)]
            peaks_pa[cells] = 1000 * stimulator.mixed_signals_current.max(1)
        return peaks_pa

    def _take_spikes(self, data_store: Any) -> dict[str, Any]:
        """Read the latest trial from the datastore, and free the disk that it took."""
        cells, times_ms = [], []
        for segment in data_store.get_segments()[-len(self.model.sheets) :]:
            for train in segment.spiketrains:
                cells.append(np.full(len(train), self._number[train.annotations["source_id"]]))
                times_ms.append(train.rescale("ms").magnitude)
            segment.release()
        for path in Path(data_store.parameters.root_directory).glob("Segment*.pickle"):
            path.unlink()
        return {"cell": np.concatenate(cells), "time_ms": np.concatenate(times_ms)}

    def run(self, data_store: Any, indexes: Any) -> tuple[float, bool]:
        total_s = 0.0
        for pattern, trials in enumerate(self._request["trials"]):
            first, peaks_pa = len(self.stimuli), self._add(pattern, trials)
            for index in range(first, first + trials):
                seconds, exploded = super().run(data_store, [index])
                if exploded:
                    raise RefusalError(_EXPLODED)
                np.savez(
                    FOLDER / f"trial-{index}.npz",
                    peaks_pa=peaks_pa,
                    **self._take_spikes(data_store),
                )
                self._channel.say(trial=index)
                self.direct_stimulation[index], total_s = None, total_s + seconds
        return total_s, False


def run(channel: Channel) -> None:
    def experiments(model: Any) -> list[Any]:
        if (digest := channel.request["model"].get("digest")) and digest != digest_of(model):
            raise RefusalError(
                "Mozaik built other cells or wiring than it did when this setup was imported, so "
                "the installation has changed. Import the model again, under a new name."
            )
        warm_up = MozaikExtendedParameterSet({"duration": channel.request["warm_up_ms"]})
        return [_WarmUp(model, warm_up), _Patterns(model, channel)]

    workflow.start(channel.request, experiments)
