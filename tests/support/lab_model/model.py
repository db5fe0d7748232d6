"""A lab's own Mozaik model, as small as can be. Only its light makes it fire."""

from mozaik.connectors.modular import ModularSamplingProbabilisticConnector
from mozaik.models import Model
from mozaik.sheets.vision import VisualCorticalUniformSheet3D


class TwoSheets(Model):
    def __init__(self, sim, num_threads, parameters):
        super().__init__(sim, num_threads, parameters)
        own = parameters.sheets
        inhibitory, excitatory = (VisualCorticalUniformSheet3D(self, p) for p in (own.inh, own.exc))
        for name, ends in {
            "up": (excitatory, inhibitory),
            "down": (inhibitory, excitatory),
        }.items():
            ModularSamplingProbabilisticConnector(self, name, *ends, own[name]).connect()
