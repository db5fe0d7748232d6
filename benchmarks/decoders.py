"""Every stored decoder against the controls, on maps evoked by photographs, through the site.

No decoder is fitted on photographs, so all are held out.
"""

import argparse
import time
from pathlib import Path
from typing import Any

from benchmarks.common import print_table
from benchmarks.site import Site, optoscribe


def score_row(name: str, scores: dict[str, Any]) -> list[str]:
    removed = scores["error_removed"]
    return [
        name,
        f"{100 * removed['mean']:.1f} ± {100 * (removed['ci95'][1] - removed['mean']):.1f}",
        f"{scores['mse']['mean']:.4f}",
        f"{scores['one_minus_ssim']['mean']:.3f}",
        f"{scores['column_rmse_hz']['mean']:.2f}",
        f"{scores['light']['mean_drive']:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of PNG files")
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--setup", default="small")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--trials", type=int, default=3)
    options = parser.parse_args()
    optoscribe(options.home, "prepare", "--setup", options.setup)
    rows, controls = [], {}
    with Site(options.home, options.setup) as site:
        paths = sorted(options.photographs.glob("*.png"))[-options.count :]
        targets = [
            site.upload(path.name, path.read_bytes(), kind="picture", seed=0).json()["id"]
            for path in paths
        ]
        decoders = [
            d["name"]
            for d in site.get(f"setups/{options.setup}/")["decoders"]
            if d["kind"] != "proportional"
        ]
        for decoder in decoders:
            started = time.perf_counter()
            experiment = site.submit(
                targets, decoder=decoder, trials=options.trials, seed=0, controls=not controls
            )
            scores = site.outcome(experiment, 3600)["scores"]
            print(f"{decoder}: {time.perf_counter() - started:.0f} s")
            rows.append(score_row(decoder, scores))
            controls = controls or scores["controls"]
    rows += [score_row(name, scores) for name, scores in controls.items()]
    print_table(
        ["Light", "Error removed, %", "MSE", "1 - SSIM", "Column RMSE, Hz", "Mean drive"], rows
    )


if __name__ == "__main__":
    main()
