"""An experiment's scores, as its results come in."""

from collections import defaultdict
from typing import Any

import numpy as np

from backend.experiments.models import DECODED
from backend.setups import runtime
from backend.setups.models import SetupRow
from backend.targets.models import Target
from decoder.scores import Tally, score_trials
from decoder.tuning import OrientationReadout, Tuning, summarised

#: How the facts of light start that a set gives the highest of, and not the mean.
_HIGHEST = ("peak", "warming")


class Scoreboard:
    def __init__(self, setup: SetupRow, targets: list[Target], regions: list[np.ndarray]) -> None:
        self.regions = regions
        alike = all(np.array_equal(region, regions[0]) for region in regions)
        self._grid = setup.spec.grid
        self._mean_map_hz = runtime.reference(setup).mean_map_hz
        self.targets_hz = [target.array("rates_hz") for target in targets]
        self._tallies: dict[str, Tally] = defaultdict(
            lambda: Tally(setup.spec.grid, comparable=alike)
        )
        self._light: dict[str, dict[int, dict[str, float]]] = defaultdict(dict)
        self._summaries: dict[str, dict[str, Any]] = {}
        self._engines: dict[str, str] = {}
        self._gratings = [target.grating for target in targets]
        self._readout = OrientationReadout(runtime.model(setup)) if any(self._gratings) else None
        self._tunings: dict[str, dict[int, list[Tuning]]] = defaultdict(dict)

    def add(
        self, index: int, condition: str, engine: str, light: dict[str, float], rates_hz: np.ndarray
    ) -> dict[str, Any]:
        """Count a result, and return its `scores` and `target_scores`."""
        target_hz, tally = self.targets_hz[index], self._tallies[condition]
        region = self.regions[index]
        scores = score_trials(target_hz, rates_hz, self._grid, self._mean_map_hz, region)
        tally.add(index, target_hz, rates_hz, scores, region)
        self._light[condition][index] = light
        self._engines[condition] = engine
        self._summaries.pop(condition, None)
        of_target = {**tally.of_target(index), "light": light, "engine": engine}
        if self._readout and (grating := self._gratings[index]):
            tunings = self._tunings[condition].setdefault(index, [])
            tunings.append(self._readout.tuning(rates_hz, grating["orientation_deg"], region))
            of_target["tuning"] = summarised([tunings])
        return {
            "scores": {name: float(values.mean()) for name, values in scores.items()},
            "target_scores": of_target,
        }

    def _summary(self, condition: str) -> dict[str, Any]:
        if condition not in self._summaries:
            lights = list(self._light[condition].values())
            light = {
                name: (max if name.startswith(_HIGHEST) else np.mean)(
                    [each[name] for each in lights]
                )
                for name in lights[0]
            }
            self._summaries[condition] = {
                **self._tallies[condition].summary(),
                "light": light,
                "engine": self._engines[condition],
            }
            if tunings := self._tunings[condition]:
                self._summaries[condition]["tuning"] = summarised(list(tunings.values()))
        return self._summaries[condition]

    def summary(self) -> dict[str, Any]:
        controls = {name: self._summary(name) for name in self._tallies if name != DECODED}
        return {**self._summary(DECODED), "controls": controls}
