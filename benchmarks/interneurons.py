"""The decoders on a cortex of `tiny`'s size whose interneurons have the opsin, alone or not."""

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from benchmarks.common import column_errors, print_table
from benchmarks.site import Site, optoscribe
from decoder.base import Decoder
from decoder.forecast import Forecaster
from decoder.limits import NO_LIMITS
from decoder.scale import log_mse
from simulation import pictures
from simulation.engines.native import NativeEngine

_OPSINS = {"inhibitory": ("L23I",), "both": ("L23E", "L23I")}
_DECODERS = {
    "optimised": "optimised-starter",
    "instant": "instant-starter",
    "proportional": "proportional",
}
_TARGETS, _TRIALS, _PEAK_HZ = 16, 16, 6.0


def compare(engine: NativeEngine, decoders: Mapping[str, Decoder], forecaster: Forecaster) -> None:
    spec = engine.setup.spec
    shown = pictures.generate(pictures.NATURAL, _TARGETS, spec.led_count, seed=2030)
    trials_hz = engine.rates_hz(shown, seed=0, stream="target")[:, 0]
    drawn_hz = _PEAK_HZ * pictures.generate([pictures.blobs], _TARGETS, spec.map_bins, seed=2031)
    silence_hz = np.zeros(spec.grid.shape)

    def evoke(patterns: np.ndarray) -> np.ndarray:
        """A lone pattern gets as many trials as a stack has in all."""
        trials = _TRIALS * (_TARGETS if patterns.ndim == 2 else 1)
        return engine.rates_hz(patterns, trials, seed=0, stream="verification")

    def row(name: str, trial: np.ndarray, drawn: np.ndarray, silence: np.ndarray) -> list[str]:
        return [
            name,
            f"{log_mse(trials_hz[:, None], evoke(trial)).mean():.4f}",
            f"{column_errors(spec.grid, drawn_hz[:, None], evoke(drawn)).mean():.1f}",
            f"{evoke(silence).mean():.1f}",
            f"{forecaster.forecast(silence_hz, silence, NO_LIMITS).rates_hz.mean():.1f}",
        ]

    rows = [
        row(
            name,
            decoder.decode(trials_hz, target_kind="trial"),
            decoder.decode(drawn_hz, target_kind="mean"),
            decoder.decode(silence_hz, target_kind="mean"),
        )
        for name, decoder in decoders.items()
    ]
    dark = np.zeros_like(shown[0])
    rows.append(row("darkness", dark, dark, dark))
    heading = ["Single trials, MSE", "Drawings, Hz²", "Asked for silence, Hz", "Predicted, Hz"]
    print_table([f"Opsin in {' and '.join(spec.opsin_populations)}", *heading], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True, help="a new folder")
    home = parser.parse_args().home.resolve()
    for name, populations in _OPSINS.items():
        optoscribe(home, "addsetup", name, "--like", "tiny", "--opsin-populations", *populations)
        optoscribe(home, "prepare", "--setup", name)
        with Site(home, name) as site:
            engine = NativeEngine(site.open_setup())
            decoders = {kind: site.open_decoder(stored) for kind, stored in _DECODERS.items()}
        compare(engine, decoders, Forecaster(decoders["optimised"]))


if __name__ == "__main__":
    main()
