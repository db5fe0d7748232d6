"""Error removed on smooth targets: the mean maps of seeing gratings, and two drawings."""

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from benchmarks.site import Site, optoscribe
from decoder.base import Decoder
from decoder.controls import Reference
from decoder.scores import Tally, score_trials
from decoder.target_kinds import Scale
from simulation.engines.native import NativeEngine
from simulation.maps import Grid
from simulation.samples import drawings, see
from simulation.vision.eye import Eye
from simulation.vision.films import Grating

_ORIENTATIONS, _TRIALS = 8, 8
_DRAWINGS = ("Letter F", "Spots")
_DECODERS = {
    "optimised": "optimised-starter",
    "instant": "instant-starter",
    "proportional": "proportional",
}


def _row(
    grid: Grid, reference: Reference, targets_hz: np.ndarray, evoked_hz: np.ndarray
) -> list[str]:
    """Each trial is scored alone, as on the site. `evoked_hz` is (target, trial, row, column)."""
    scales: tuple[Scale, ...] = ("columns", "bins")
    tallies = [Tally(grid, scale) for scale in scales]
    for index, (target_hz, trials_hz) in enumerate(zip(targets_hz, evoked_hz, strict=True)):
        scores = score_trials(target_hz, trials_hz, grid, reference.mean_map_hz)
        for tally in tallies:
            tally.add(index, target_hz, trials_hz, scores)
    columns, bins = (tally.summary() for tally in tallies)
    removed = columns["error_removed"]
    return [
        f"{100 * removed['mean']:.0f} ± {100 * (removed['ci95'][1] - removed['mean']):.0f}",
        f"{100 * bins['error_removed']['mean']:.0f}",
        f"{columns['column_rmse_hz']['mean']:.2f}",
        f"{columns['column_correlation']['mean']:.2f}",
    ]


def compare(engine: NativeEngine, decoders: Mapping[str, Decoder], reference: Reference) -> None:
    eye, grid = Eye(engine), engine.setup.spec.grid
    films = [eye.grating(Grating(180 * n / _ORIENTATIONS)) for n in range(_ORIENTATIONS)]
    watched = eye.watch(films, _TRIALS, seed=0, stream="verification")
    vision = {
        "vision itself": engine.setup.stack_maps(watched, len(films), _TRIALS, lambda _: None)
    }
    drawn = {sample.name: sample.rates_hz for sample in drawings(engine.setup)}
    for title, targets_hz, others in (
        ("Seen gratings", np.array([see(eye, film, seed=0) for film in films]), vision),
        (" and ".join(_DRAWINGS), np.array([drawn[name] for name in _DRAWINGS]), {}),
    ):
        evoked = {
            name: engine.rates_hz(
                decoder.decode(targets_hz, target_kind="mean"),
                _TRIALS,
                seed=0,
                stream="verification",
            )
            for name, decoder in decoders.items()
        }
        stored = [reference.controls(target_hz, grid, "columns") for target_hz in targets_hz]
        controls = {name: np.array([own[name].evoked_hz for own in stored]) for name in stored[0]}
        print_table(
            [title, "Error removed, %", "Bin by bin, %", "Column RMSE, Hz", "Column r"],
            [
                [name, *_row(grid, reference, targets_hz, evoked_hz)]
                for name, evoked_hz in (evoked | others | controls).items()
            ],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    optoscribe(home := parser.parse_args().home.resolve(), "prepare", "--setup", "small")
    with Site(home, "small") as site:
        engine = NativeEngine(site.open_setup())
        decoders = {kind: site.open_decoder(name) for kind, name in _DECODERS.items()}
        reference = Reference.open(site.folder / "reference.npz")
    compare(engine, decoders, reference)


if __name__ == "__main__":
    main()
