"""Our LN baseline against the Poisson GLM of nemos, on the same cells and trials.

It needs `pip install nemos`, and the home of `benchmarks.encoder`.
"""

import argparse
from pathlib import Path

import jax
import nemos
import numpy as np
import torch
from torch.nn import functional

from benchmarks.common import print_table, ratio_of_means
from benchmarks.encoder import shared_encoder
from benchmarks.site import Site
from encoder.core import windows
from encoder.likelihood import drift, log_likelihood
from encoder.recordings import Recording
from learning.datasets import Split

_CELLS, _POOL, _REACH = 16, 2, 4
_RIDGES = (0.003, 0.03, 0.3)


def _peer_gain(recording: Recording, cell: int) -> float:
    """A full filter on a patch around the cell's field, with its ridge chosen by validation."""
    row, column = (recording.layout.places_px[cell] // _POOL).astype(int)
    patch = np.s_[:, row - _REACH : row + _REACH + 1, column - _REACH : column + _REACH + 1]
    blind, data = drift(recording)[:, cell], []
    for split in Split:
        parts = []
        for trial in map(recording.trial, recording.numbers(split)):
            pooled = functional.avg_pool2d(torch.from_numpy(trial.contrast), _POOL)
            seen, valid = windows(pooled[patch], recording.layout.lags), trial.valid[:, cell]
            rest = np.full(valid.sum(), blind[trial.number])
            parts.append((seen.flatten(1)[valid], trial.counts[valid, cell], rest))
        data.append([np.concatenate(each) for each in zip(*parts, strict=True)])

    def gain(model: nemos.glm.GLM, split: Split) -> float:
        seen, counts, rest = data[split]
        drives = np.stack([seen @ np.array(model.coef_) + np.array(model.intercept_), rest])
        fitted, null = log_likelihood(torch.from_numpy(drives), torch.from_numpy(counts)).sum(1)
        return float((fitted - null) / counts.sum())

    options = {"inverse_link_function": jax.nn.softplus, "regularizer": "Ridge"}
    models = [
        nemos.glm.GLM(regularizer_strength=ridge, solver_name="LBFGS", **options).fit(
            *data[Split.TRAINING][:2]
        )
        for ridge in _RIDGES
    ]
    return gain(max(models, key=lambda model: gain(model, Split.VALIDATION)), Split.TEST)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    with Site(parser.parse_args().home.resolve(), "small") as site:
        gains = site.download(f"encoders/{shared_encoder(site)['id']}/arrays/")
        recording = Recording(
            site.folder / "recordings" / str(site.made("recordings", "long")["id"])
        )
    ours = gains["gain_ln"][gains["recording"] == "long"]
    cells = np.random.default_rng(0).choice(
        np.flatnonzero(np.isfinite(ours)), _CELLS, replace=False
    )
    ours = ours[cells]
    theirs = np.array([_peer_gain(recording, cell) for cell in cells])
    print_table(
        ["Cells", "Our LN", f"nemos {nemos.__version__}", "Ratio", "r over cells"],
        [
            [
                *(_CELLS, f"{ours.mean():.3f}", f"{theirs.mean():.3f}"),
                *(ratio_of_means(ours, theirs), f"{np.corrcoef(ours, theirs)[0, 1]:.3f}"),
            ]
        ],
    )


if __name__ == "__main__":
    main()
