"""An experiment on the site."""

import time
from typing import Any

import numpy as np
from tqdm import tqdm

from optoscribe_client.api import Api, OptoscribeError

_BAR = "{l_bar}{bar}| {elapsed}<{remaining}"


class Experiment:
    def __init__(self, api: Api, state: dict[str, Any]) -> None:
        self._api, self._path = api, f"experiments/{state['id']}/"
        self._arrays: dict[str, np.ndarray] = {}
        #: What the API last said of it.
        self.state = state

    def __repr__(self) -> str:
        return f"<Experiment {self.id}, {self.status}: {self.state['title']}>"

    @property
    def id(self) -> int:
        return int(self.state["id"])

    @property
    def status(self) -> str:
        return str(self.state["status"])

    @property
    def url(self) -> str:
        return str(self.state["page"])

    @property
    def scores(self) -> Any:
        """Each has a `mean` and a `ci95`. None before the first trial."""
        return self.state["scores"]

    @property
    def targets_hz(self) -> np.ndarray:
        """Shaped (target, row, column)."""
        return self._array("targets_hz")

    @property
    def patterns(self) -> np.ndarray:
        """Shaped (target, row, column)."""
        return self._array("patterns")

    @property
    def rates_hz(self) -> np.ndarray:
        """Shaped (target, trial, row, column). What is unfinished is NaN."""
        return self._array("rates_hz")

    @property
    def light(self) -> np.ndarray:
        """The first target's drives, shaped (frame, colour, row, column)."""
        return self._array("light")

    @property
    def frames_hz(self) -> np.ndarray:
        """The first target's activity in time, shaped (frame, trial, row, column)."""
        return self._array("frames_hz")

    def _array(self, name: str) -> np.ndarray:
        if self.status != "done" or name not in self._arrays:
            array = self._api.array("GET", f"{self._path}arrays/{name}/")
            if self.status != "done":
                return array
            self._arrays[name] = array
        return self._arrays[name]

    def wait(self, *, progress: bool = True) -> Experiment:
        """Return once it is done. Interrupting this leaves it running on the site."""
        started = time.monotonic()
        with tqdm(total=1.0, bar_format=_BAR, disable=not progress) as bar:
            while self.status in ("queued", "running"):
                time.sleep(min(0.05 + (time.monotonic() - started) / 20, 2))
                self.state = self._api.get(self._path)
                bar.n = self.state["progress"]
                bar.set_description(self.state["stage"] or self.status)
        if self.status != "done":
            said = f"Experiment {self.id}: {self.status}. {self.state['error']}"
            raise OptoscribeError(said.strip())
        return self

    def cancel(self) -> None:
        self.state = self._api.post(f"{self._path}cancel/")
