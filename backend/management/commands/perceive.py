import numpy as np

from backend.management.vision import ThroughCommand
from backend.vision.models import PathwayRow
from backend.vision.pathways import opened


class Command(ThroughCommand):
    help = "Write the picture that the reader makes of each activity map, at 0.1° per pixel."
    about = ".npy of a map or a stack, in Hz, on the setup's grid"

    def through(self, pathway: PathwayRow, stack: np.ndarray) -> np.ndarray:
        return opened(pathway).reader.read(pathway.setup.spec.check_targets(stack))
