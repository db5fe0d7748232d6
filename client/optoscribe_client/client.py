"""The way in."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optoscribe_client.api import Api, OptoscribeError, npy
from optoscribe_client.experiment import Experiment

_AT_ONCE = 100


def _as_file(given: Any) -> tuple[str, bytes]:
    if isinstance(given, str | Path):
        return Path(given).name, Path(given).read_bytes()
    return "Array.npy", npy(given)


class Client:
    """`url` and `token` default to $OPTOSCRIBE_URL and $OPTOSCRIBE_TOKEN.

    Maps are in Hz per bin, with row 0 on top.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, setup: str = "implant"
    ) -> None:
        if not (token := token or os.environ.get("OPTOSCRIBE_TOKEN")):
            raise OptoscribeError("Give a token from your account page, or set OPTOSCRIBE_TOKEN.")
        #: For every route that has no method here.
        self.api = Api(url or os.environ.get("OPTOSCRIBE_URL", "http://127.0.0.1:8000"), token)
        self.setup = setup

    def decode(
        self,
        targets_hz: ArrayLike,
        decoder: str = "optimised",
        target_kind: str = "",
        **limits: Any,
    ) -> np.ndarray:
        """Patterns for one map on the setup's grid, or for a stack. Nothing is stored."""
        if (maps := np.asarray(targets_hz)).ndim == 3 and len(maps) > _AT_ONCE:
            parts = np.split(maps, range(_AT_ONCE, len(maps), _AT_ONCE))
            return np.concatenate(
                [self.decode(part, decoder, target_kind, **limits) for part in parts]
            )
        data = {"setup": self.setup, "decoder": decoder, "limits": json.dumps(limits)}
        data["target_kind"] = target_kind
        return self.api.array("POST", "decode/array/", data=data, files={"file": npy(maps)})

    def upload(
        self,
        target: ArrayLike | Path | Sequence[Path],
        positions: str | Path | None = None,
        **choices: Any,
    ) -> int:
        """Store an array, or the files at one or more paths, as a target. Return its id.

        What was done to its values is written to standard error.
        """
        paths = target if isinstance(target, list | tuple) else ()
        several: list[Any] = [path for path in paths if isinstance(path, str | Path)]
        files = [("file", _as_file(each)) for each in several or [target]]
        files += [("positions", _as_file(positions))] if positions else []
        stored = self.api.post("targets/", data={"setup": self.setup, **choices}, files=files)
        for note in stored["notes"]:
            print(f"{stored['name']}: {note}", file=sys.stderr)
        return int(stored["id"])

    def grating(self, orientation_deg: float, **fields: Any) -> int:
        """Store the mean map of seeing a drifting grating as a target. Return its id."""
        request = {"setup": self.setup, "orientation_deg": float(orientation_deg), **fields}
        return int(self.api.post("targets/grating/", json=request)["id"])

    def light(self, pattern: ArrayLike) -> dict[str, np.ndarray]:
        """A pattern's power, heat and warming, and its flux at each L23E cell."""
        return self.api.arrays("POST", f"setups/{self.setup}/light/", files={"file": npy(pattern)})

    def submit(
        self, target_ids: Sequence[int], decoder: str = "optimised", **fields: Any
    ) -> Experiment:
        """Queue stored targets. `fields` are the API's, such as `trials`, `limits` and `setup`."""
        request = {"targets": [int(pk) for pk in target_ids], "decoder": decoder, **fields}
        return Experiment(self.api, self.api.post("experiments/", json=request))

    def verify(
        self,
        targets_hz: ArrayLike,
        decoder: str = "optimised",
        *,
        target_kind: str = "",
        units: str = "",
        progress: bool = True,
        **fields: Any,
    ) -> Experiment:
        """Store one map or a stack, decode it, and wait for its trials."""
        maps = np.asarray(targets_hz)
        stack, name = maps if maps.ndim == 3 else [maps], fields.get("title", "Array")[:190]
        ids = [
            self.upload(
                each,
                name=f"{name} {index}" if len(stack) > 1 else name,
                target_kind=target_kind,
                units=units,
                private=bool(fields.get("private")),
            )
            for index, each in enumerate(stack)
        ]
        return self.submit(ids, decoder, **fields).wait(progress=progress)

    def play(
        self, light: ArrayLike | Path | None = None, *, progress: bool = True, **fields: Any
    ) -> Experiment:
        """Show your own pattern or film, and wait for its trials.

        `fields` are the API's, such as `frame_ms`, `pulse_hz`, `trials` and `target`.
        """
        data = {k: v for k, v in {"setup": self.setup, **fields}.items() if v is not None}
        files = None if light is None else {"file": _as_file(light)}
        state = self.api.post("experiments/play/", data=data, files=files)
        return Experiment(self.api, state).wait(progress=progress)

    def perceive(self, picture: ArrayLike | Path, **fields: Any) -> dict[str, Any]:
        """Take a picture through the whole chain. Its maps and pictures come as arrays."""
        request = {"data": {"setup": self.setup, **fields}, "files": {"file": _as_file(picture)}}
        state = self.api.post("percepts/", **request)
        while state["status"] in ("queued", "running"):
            state = self.api.get(f"percepts/{state['id']}/", wait=True)
        if state["status"] != "done":
            raise OptoscribeError(state["error"] or "It was cancelled.")
        return {k: np.array(v, np.float32) if isinstance(v, list) else v for k, v in state.items()}

    def experiment(self, pk: int) -> Experiment:
        return Experiment(self.api, self.api.get(f"experiments/{pk}/"))

    def search(self, q: str = "", **filters: Any) -> Iterator[Experiment]:
        """As the gallery does, over all setups unless `setup` is given."""
        rows = self.api.pages("experiments/", q=q, **filters)
        return (Experiment(self.api, state) for state in rows)
