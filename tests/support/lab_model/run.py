"""What a lab runs by hand on the download of an experiment's patterns."""

import json
from pathlib import Path

from model import TwoSheets
from mozaik.controller import run_workflow
from mozaik.experiments.optogenetic import OptogeneticArrayImageStimulus
from mozaik.tools.distribution_parametrization import MozaikExtendedParameterSet
from optoscribe_driver.workflow import annotate_sources

parameters = json.loads(Path("experiment.json").read_text())["parameters"]
parameters["stimulator_array_parameters"]["light_source_light_propagation_data"] = (
    "light_scattering.pickle"
)
annotate_sources()
run_workflow(
    "byhand",
    TwoSheets,
    lambda model: [OptogeneticArrayImageStimulus(model, MozaikExtendedParameterSet(parameters))],
)
