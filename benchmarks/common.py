"""What the benchmarks share."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from learning.datasets import chunk_paths, join, read_chunk
from simulation import pictures
from simulation.maps import Grid, fit_picture
from simulation.samples import letter_f
from simulation.spec import PRESETS, UM_PER_DEGREE, SetupSpec

#: The cortex on which the engines are compared.
TWO_MM = replace(PRESETS["small"], sheet_um=2000.0, led_count=54, map_bins=54)


def median_ms(call: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    seconds = []
    for each in inputs:
        started = time.perf_counter()
        call(each)
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)


def three_patterns(spec: SetupSpec) -> dict[str, np.ndarray]:
    return {
        "uniform 0.5": np.full(spec.leds.shape, 0.5, np.float32),
        "letter F": letter_f(spec.leds),
        "dead leaves": pictures.generate([pictures.dead_leaves], 1, spec.led_count, seed=7)[0],
    }


def photograph_patterns(paths: Iterable[Path], leds: Grid) -> np.ndarray:
    return np.array([fit_picture(np.asarray(Image.open(p)) / 255, leds) for p in paths]).clip(0, 1)


def on_leds(pictures: np.ndarray, spec: SetupSpec) -> np.ndarray:
    """Pictures of the eye's field, each part over the cortex that would see it."""
    pixel_um = spec.field_deg * UM_PER_DEGREE / pictures.shape[-1]
    fitted = np.array([fit_picture(picture, spec.leds, pixel_um) for picture in pictures])
    return spec.white_drive * fitted.clip(0, 1)


def column_errors(grid: Grid, wanted_hz: np.ndarray, evoked_hz: np.ndarray) -> np.ndarray:
    """Squared, for each map."""
    return np.asarray(np.square(grid.blur(evoked_hz - wanted_hz)).mean((-2, -1)))


def ratio_of_means(own: np.ndarray, baseline: np.ndarray) -> str:
    """With its 95% interval, from paired values."""
    from decoder.estimates import estimate

    value = own.mean() / baseline.mean()
    interval = estimate(value + (own - value * baseline) / baseline.mean())["ci95"]
    return f"{value:.2f} ± {interval[1] - value:.2f}"


DECODER_COLUMNS = (
    *("Error removed, %", "MSE", "1 - SSIM", "Column RMSE, Hz", "Mean drive", "Most warming, °C"),
)


def with_margin(estimate: Any, digits: int, scale: float = 1) -> str:
    mean, margin = estimate["mean"], estimate["ci95"][1] - estimate["mean"]
    return f"{scale * mean:.{digits}f} ± {scale * margin:.{digits}f}"


def decoder_row(name: str, scores: dict[str, Any]) -> list[object]:
    return [
        name,
        with_margin(scores["error_removed"], 1, 100),
        f"{scores['mse']['mean']:.4f}",
        f"{scores['one_minus_ssim']['mean']:.3f}",
        f"{scores['column_rmse_hz']['mean']:.2f}",
        f"{scores['light']['mean_drive']:.3f}",
        f"{scores['light']['warming_c']:.2f}",
    ]


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown."""
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def same_chunks(first: Path, second: Path) -> bool:
    """Whether two datasets' folders hold the very same pairs."""
    ours, theirs = (join(map(read_chunk, chunk_paths(folder))) for folder in (first, second))
    return all(map(np.array_equal, ours, theirs, strict=True))
