"""The sizes of the encoder, and how it is trained."""

from dataclasses import dataclass

from learning.settings import Settings


@dataclass(frozen=True)
class Architecture:
    #: Of the four layers: LGN-like, oriented, and two more.
    filters: tuple[int, ...]
    widths: tuple[int, ...]
    #: The first layer keeps every so many pixels, and the later widths are in its own.
    stride: int
    #: The poster rectifies the oriented layer, and its authors' script does not.
    rectify_oriented: bool = True


@dataclass(frozen=True)
class Preset:
    architecture: Architecture
    settings: Settings
    description: str


PRESETS = {
    "laptop": Preset(
        Architecture((4, 8, 8, 4), (7, 9, 5, 3), 2),
        Settings(6, 1, 0.02, weight_decay=0.01),
        "Sized for the cat model, and for two cores",
    ),
    "poster": Preset(
        Architecture((4, 24, 16, 8), (9, 23, 7, 5), 1),
        Settings(12, 2, 0.01, weight_decay=0.01),
        "The poster's sizes, for a GPU",
    ),
}

#: What two barcodes can be compared on.
PARTS = ("all", "layer-2", "layer-3", "layer-4", "excitatory", "inhibitory")

#: Of a pathway: its scenes, and how its predictor and its reader learn from them.
SCENES = 3200
PREDICTING = Settings(6, 16, 0.01)
READING = Settings(8, 16, 0.004, weight_decay=0.05)
