"""The whole chain, for 100 photographs that nothing in it has seen."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import column_errors, median_ms, print_table, ratio_of_means
from benchmarks.site import Site
from decoder.proportional import Proportional
from encoder.likeness import column_correlations, correlations
from encoder.pathways import Pathway
from encoder.reader import covered
from encoder.sessions import on_screen
from simulation.engines.native import NativeEngine
from simulation.vision.eye import Eye

_RESERVED, _TUNED_ON, _AVERAGED = 100, 12, 4


def _identified(pathway: Pathway, maps_hz: np.ndarray, pictures: np.ndarray) -> list[np.ndarray]:
    """For each photograph, how often it is the one most like the percept: by pixels, then edges."""
    groups = np.split(maps_hz, maps_hz.shape[1] // _AVERAGED, 1)
    alike = [correlations(pathway.reader.read(group.mean(1)), pictures) for group in groups]
    own = np.arange(len(pictures))
    return [np.mean([each[name].argmax(1) == own for each in alike], 0) for name in alike[0]]


def _timings(site: Site, paths: list[Path], python_ms: float) -> None:
    def through_the_api(path: Path) -> None:
        target = site.upload(path.name, path.read_bytes(), kind="predicted").json()["id"]
        fields = {"target": target, "decoder": "standard-instant"}
        site.api.post("patterns/", json=fields).raise_for_status()

    def whole_chain(path: Path) -> None:
        assert site.api.post("percepts/", files={"file": (path.name, path.read_bytes())}).json()[
            "percept"
        ]

    times_ms = python_ms, median_ms(through_the_api, paths[:30]), median_ms(whole_chain, paths[:3])
    print_table(
        ["Picture to pattern, Python", "API, two calls", "Picture to both percepts, API"],
        [[f"{ms:.0f} ms" for ms in times_ms]],
    )


def measure(site: Site, paths: list[Path], *, timed: bool) -> None:
    state = site.made("pathways", "standard")
    engine, decoder = (
        NativeEngine(setup := site.open_setup()),
        site.open_decoder("standard-instant"),
    )
    pathway = Pathway.open(site.folder / f"pathways/{state['id']}/pathway.safetensors", setup)
    photographs = np.array([np.asarray(Image.open(path)) / 255 for path in paths])
    spec, shown = setup.spec, photographs[-_RESERVED:]

    def predict(pictures: np.ndarray) -> np.ndarray:
        return pathway.predictor.rates_hz(np.array([on_screen(each, spec) for each in pictures]))

    if timed:
        python_ms = median_ms(lambda picture: decoder.decode(predict(picture[None])), shown)
        return _timings(site, paths[-_RESERVED:], python_ms)
    seen_hz = Eye(engine).rates_hz(shown, 2 * _AVERAGED, seed=0, stream="target")
    first_hz, second_hz = (half.mean(1) for half in np.split(seen_hz, 2, 1))
    predicted_hz = predict(shown)
    ours, theirs = (
        column_correlations(spec.grid, own, first_hz) for own in (predicted_hz, second_hz)
    )
    print_table(
        [f"r with a mean of {_AVERAGED} trials: the prediction", "Another such mean", "Ratio"],
        [[f"{ours.mean():.3f}", f"{theirs.mean():.3f}", ratio_of_means(ours, theirs)]],
    )

    score = partial(column_errors, spec.grid)
    tuned = Proportional.fit(
        engine, predict(photographs[:_TUNED_ON]), seed=0, progress=lambda _: None, score=score
    )
    lights = {
        "the pathway's `instant`": (decoder.decode(predicted_hz), 2 * _AVERAGED),
        "the setup's `instant`": (
            site.open_decoder("instant-starter").decode(predicted_hz),
            _AVERAGED,
        ),
        "`proportional`": (tuned.decode(predicted_hz), _AVERAGED),
    }
    evoked = {"vision itself": seen_hz}
    evoked |= {
        name: engine.rates_hz(*light, seed=0, stream="verification")
        for name, light in lights.items()
    }
    pictures = covered(np.array([on_screen(each, spec) for each in shown]), spec)
    found = {name: _identified(pathway, maps_hz, pictures) for name, maps_hz in evoked.items()}
    rows = []
    for name in evoked:
        pairs = zip(found[name], found["vision itself"], strict=True)
        shares = [
            text for own, best in pairs for text in (f"{own.mean():.0%}", ratio_of_means(own, best))
        ]
        rows.append([name, *shares])
    print_table(
        [
            "Under",
            "Found by pixels",
            "Over vision",
            "By edges",
            "Over vision",
        ],
        rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of PNG files")
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--times", action="store_true", help="measure those instead")
    parser.add_argument("--setup", default="implant")
    options = parser.parse_args()
    with Site(options.home.resolve(), options.setup) as site:
        measure(site, sorted(options.photographs.glob("*.png")), timed=options.times)


if __name__ == "__main__":
    main()
