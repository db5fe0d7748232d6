"""Starting Mozaik's own workflow, on our cortex or on a lab's model."""

import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from typing import Any

import nest
import numpy as np
import pyNN.nest
from mozaik.controller import run_workflow
from parameters import ParameterSet

from .channel import FOLDER, RefusalError

_EVERY_CELL = {"component": "mozaik.sheets.population_selector.RCAll", "variables": "spikes"}
_COMPILED_CELL = "_sc_nc"


def every_spike() -> Any:
    return ParameterSet({"all": {**_EVERY_CELL, "params": {}}})


def annotate_sources() -> None:
    """Mozaik reads `source_id`, which stock PyNN calls `channel_id`."""
    get_data = pyNN.nest.Population.get_data

    def annotated(*args: Any, **kwargs: Any) -> Any:
        block = get_data(*args, **kwargs)
        for train in block.segments[-1].spiketrains:
            train.annotations.setdefault("source_id", train.annotations.get("channel_id"))
        return block

    pyNN.nest.Population.get_data = annotated


def _groups(parameters: Any) -> Iterator[Any]:
    yield parameters
    for value in parameters.values():
        if isinstance(value, dict):
            yield from _groups(value)


def _adapt(parameters: Any, blank_ms: float) -> None:
    """Record all spikes and nothing else, with the setup's blank."""
    parameters["null_stimulus_period"] = float(blank_ms)
    parameters["store_stimuli"] = False
    if "store_connections" in parameters:
        parameters["store_connections"] = False
    for group in list(_groups(parameters)):
        if "recorders" in group:
            group["recorders"] = every_spike()
        # Given the stock cell, Mozaik feeds it the same currents from generators.
        if str(group.get("model")).endswith(_COMPILED_CELL):
            group["model"] = group["model"].removesuffix(_COMPILED_CELL)


def _model_class(name: str) -> Any:
    from mozaik.models import Model

    if name:
        return pkgutil.resolve_name(name)
    module = pkgutil.resolve_name("model")
    found = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Model) and value.__module__ == "model"
    ]
    if len(found) != 1:
        raise RefusalError(f"model.py defines {len(found)} models. Name one with --model-class.")
    return found[0]


def start(request: dict[str, Any], experiments: Callable[[Any], list[Any]]) -> None:
    """`request["model"]` says how to run the folder `model`, as Mozaik's command line would."""
    model = request["model"]
    os.chdir(FOLDER / "model")
    sys.path.insert(0, str(FOLDER / "model"))
    changes = {**model["changes"], "results_dir": repr(f"{FOLDER}/results/")}
    pairs = [part for pair in changes.items() for part in pair]
    sys.argv = ["optoscribe", "nest", str(request["threads"]), model["parameters"], *pairs, "run"]
    annotate_sources()
    model_class = _model_class(model["class"])

    def build(simulator: Any, threads: str, parameters: Any) -> Any:
        _adapt(parameters, request["blank_ms"])
        built = model_class(simulator, int(threads), parameters)
        nest.rng_seed = request["seed"] % (2**31 - 1) + 1
        return built

    run_workflow("optoscribe", build, experiments)


def cell_ids(sheet: Any) -> np.ndarray:
    return np.asarray(sheet.pop.all_cells.astype(int))
