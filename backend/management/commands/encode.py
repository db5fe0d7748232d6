import numpy as np

from backend.management.vision import ThroughCommand
from backend.vision.models import PathwayRow
from backend.vision.pathways import opened
from encoder.sessions import on_screen
from simulation.vision.films import check_pictures


class Command(ThroughCommand):
    help = "Write the map, in Hz, that seeing each picture is predicted to cause."
    about = ".npy of a picture or a stack, in [0, 1]; 0.5 is grey"

    def through(self, pathway: PathwayRow, stack: np.ndarray) -> np.ndarray:
        shown = [on_screen(picture, pathway.setup.spec) for picture in check_pictures(stack)]
        return opened(pathway).predictor.rates_hz(np.array(shown))
