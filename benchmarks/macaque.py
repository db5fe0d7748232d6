"""The encoder and its baselines on one real cell, under flickering bars.

FILE is neural_data/544l029.p21_stc.mat, from the repository pillowlab/subunit_mele.
"""

import argparse
import math
import tempfile
from pathlib import Path

from encoder.fitting import EncoderCourse
from encoder.imports import Description, import_recording
from encoder.presets import PRESETS
from readers.contents import NamedFile
from readers.series import read_series


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=NamedFile.at)
    file, preset = parser.parse_args().file, PRESETS["laptop"]
    with tempfile.TemporaryDirectory() as temporary:
        recording = (folder := Path(temporary)) / "recording"
        frames = read_series(file, "frames", "stim", folder)
        counts = read_series(file, "counts", "spikes_per_frm", folder)
        description = Description(frame_ms=10.0, primate=True)
        import_recording(recording, frames.source, counts.source, description)
        course = EncoderCourse(
            [recording], preset.architecture, preset.settings, folder, lambda *_: None
        )
        for model, nats in course.fit().mean_gains().items():
            print(f"{model}: {nats / math.log(2):.3f} bits per spike")


if __name__ == "__main__":
    main()
