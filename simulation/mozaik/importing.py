"""A lab's own Mozaik model, as a setup. Its folder is code, and runs in Mozaik's interpreter."""

import ast
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from simulation.engines.registry import ENGINES
from simulation.errors import InputError
from simulation.mozaik import models
from simulation.mozaik.array import MozaikArray, light_from_mozaik
from simulation.mozaik.process import Driver
from simulation.mozaik.translation import cortex_of, name_populations
from simulation.parallel import core_count
from simulation.prosthesis.opsins import RED
from simulation.prosthesis.spread import LightTable
from simulation.setups import Setup
from simulation.spec import MAPPED, SetupSpec
from simulation.spec_checks import LIGHTABLE

_LIGHT_TABLES = "light_scattering*.pickle"


@dataclass(frozen=True)
class ModelSource:
    """How Mozaik's command line would run the model. Files are relative to its folder."""

    folder: Path
    parameters: str = "param/defaults"
    #: Dotted keys, and Python literals as text.
    changes: dict[str, str] = field(default_factory=dict)
    #: `module:Class`. By default, the one model in `model.py`.
    model_class: str = ""
    light_table: str = ""
    #: The sheets that stand for our `LIGHTABLE` populations.
    lightable: tuple[str, ...] = tuple(models.SHEETS[name] for name in LIGHTABLE)

    def file(self, name: str, what: str) -> str:
        path, folder = (self.folder / name).resolve(), self.folder.resolve()
        if not (path.is_file() and path.is_relative_to(folder)):
            raise InputError(f"{self.folder} has no {what} {name}.")
        return str(path.relative_to(folder))

    def find_light_table(self) -> str:
        found = (
            [self.light_table]
            if self.light_table
            else [p.name for p in self.folder.glob(_LIGHT_TABLES)]
        )
        if len(found) != 1:
            raise InputError(
                f"{self.folder} has {len(found)} files like {_LIGHT_TABLES}. Name the light table "
                "with --light-table."
            )
        return self.file(found[0], "light table")


def _literal(key: str, text: str) -> str:
    """Mozaik evaluates these values, so only plain ones are passed on."""
    try:
        return repr(ast.literal_eval(text))
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"The value of {key} must be a Python literal, such as 1500.0, (3.0, 3.0) or 'text' in "
            f"quotes, not {text}."
        ) from error


def import_model(source: ModelSource, spec: SetupSpec, log: Path | None = None) -> Setup:
    """`spec` gives the prosthesis, the timing and the map. The model gives the cortex."""
    how_to_run = {
        "class": source.model_class,
        "parameters": source.file(source.parameters, "parameter file"),
        "changes": {key: _literal(key, text) for key, text in source.changes.items()},
    }
    request: dict[str, object] = {
        "task": "export",
        "model": how_to_run,
        "light_table": source.find_light_table(),
    }
    request |= {"threads": core_count(), "seed": 0, "blank_ms": spec.blank_ms}
    packed = models.pack(source.folder)
    with Driver(log) as driver:
        models.unpack(packed, driver.folder / "model")
        (model,) = (said["model"] for said in driver.messages(request) if "model" in said)
        names = name_populations(
            list(model["sheets"]), dict(zip(LIGHTABLE, source.lightable, strict=True))
        )
        cortex = cortex_of(model, driver.folder, names)
        light = light_from_mozaik(np.load(driver.folder / "light.npy"))
    if spec.wavelengths_nm[0] != RED:  # which the model's table is for
        light = LightTable.of_colour(spec.wavelengths_nm[0])

    sheets = {ours: theirs for theirs, ours in names.items()}
    for name in spec.opsin_populations:
        if name not in sheets or model["sheets"][sheets[name]]["min_depth_um"] is None:
            raise InputError(
                f"The model's sheet for {name} is missing or has no depths, so it cannot be lit. "
                "Make it a VisualCorticalUniformSheet3D."
            )
    mapped = model["sheets"][sheets[MAPPED]]
    width_um, height_um = (mapped["um_per_degree"] * side for side in mapped["size_degrees"])
    density = 1e6 * cortex.population[MAPPED].count / (width_um * height_um)
    spec = replace(spec, sheet_um=min(width_um, height_um), density_per_mm2=round(density, 1))
    sealed = models.seal(packed, {**how_to_run, "sheets": sheets, "digest": model["digest"]})
    setup = replace(Setup.around(cortex, spec, light), mozaik_model=sealed)
    if not ENGINES["mozaik"].misfit(spec):
        MozaikArray.of(setup)  # so that an array that Mozaik cannot lay out is refused now
    return setup
