"""Seen gratings as targets, through the site: error removed, selectivity and decoded angle."""

import argparse
from pathlib import Path
from typing import Any

from benchmarks.common import print_table, with_margin
from benchmarks.site import Site, optoscribe

_ORIENTATIONS, _TRIALS = 8, 8


def _row(name: str, scores: dict[str, Any]) -> list[object]:
    return [
        name,
        with_margin(scores["error_removed"], 0, 100),
        f"{100 * scores['error_removed_by_scale']['bins']['mean']:.0f}",
        with_margin(scores["tuning"]["selectivity"], 2),
        with_margin(scores["tuning"]["angle_error_deg"], 1),
        *(f"{scores['light'][fact]:.2f}" for fact in ("emitted_mw", "warming_c")),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--setup", default="implant")
    options = parser.parse_args()
    optoscribe(home := options.home.resolve(), "prepare", "--setup", options.setup)
    with Site(home, options.setup) as site:
        asked = (
            {"setup": site.setup, "orientation_deg": 180 * n / _ORIENTATIONS, "seed": 0}
            for n in range(_ORIENTATIONS)
        )
        targets = [site.api.post("targets/grating/", json=own).json()["id"] for own in asked]
        experiments = {
            kind: site.submit(targets, decoder=kind, trials=_TRIALS, controls=kind == "optimised")
            for kind in ("optimised", "instant")
        }
        scores = {kind: site.outcome(pk, 3600)["scores"] for kind, pk in experiments.items()}
    scores |= scores["optimised"]["controls"]
    errors = "Error removed, %", "Bin by bin, %"
    print_table(
        [
            "One trial of",
            *errors,
            "Selectivity",
            "Angle error, °",
            "Emitted, mW",
            "Most warming, °C",
        ],
        [_row(*pair) for pair in scores.items()],
    )


if __name__ == "__main__":
    main()
