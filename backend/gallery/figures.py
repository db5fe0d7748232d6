"""One target's result as a figure for a paper or a slide."""

import io
import threading
import warnings
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from backend.errors import NotReadyError
from backend.experiments.arrays import trial_maps_hz
from backend.experiments.models import DECODED, Entry

#: Titles are users' text, and an SVG keeps text editable.
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}
_drawing = threading.Lock()  # Matplotlib's settings are global


def _caption(entry: Entry) -> str:
    experiment = entry.experiment
    scores = entry.recordings.filter(condition=DECODED).latest("number").target_scores
    decoder = f"{experiment.decoder_name}{' (transfer)' if experiment.transfer else ''}"
    title = ": ".join(dict.fromkeys(text[:70] for text in (experiment.title, entry.target.name)))
    return (
        f"{''.join(c if c.isprintable() else ' ' for c in title)}\n"
        f"{decoder} in {experiment.engine}, on {experiment.setup.name}. Per trial: MSE "
        f"{scores['mse']['mean']:.4f}, 1 - SSIM {scores['one_minus_ssim']['mean']:.3f}, column "
        f"RMSE {scores['column_rmse_hz']['mean']:.2f} Hz."
    )


def draw_figure(entry: Entry, kind: str, *, blurred: bool) -> bytes:
    if not (trials := trial_maps_hz(entry)) or entry.pattern is None:
        raise NotReadyError("No trial of that target has finished.")
    spec, region = entry.experiment.setup.spec, entry.target.region()
    target_hz, evoked_hz = entry.target.array("rates_hz"), np.mean(trials, 0)
    if blurred:
        target_hz, evoked_hz = spec.grid.blur_within(target_hz, region), spec.grid.blur(evoked_hz)
    top_hz = max(*np.percentile([target_hz, evoked_hz], 99, (1, 2)), 1.0)
    if region is not None:
        target_hz = np.where(region, target_hz, np.nan)
    hz = "Hz, at column scale" if blurred else "Hz"
    panels = (
        ("Target", target_hz, spec.grid, "inferno", (0, top_hz), hz),
        ("LED pattern", entry.pattern.array("pattern"), spec.leds, "gray", (0, 1), "drive"),
        (f"Evoked, mean of {len(trials)}", evoked_hz, spec.grid, "inferno", (0, top_hz), hz),
        ("Evoked - target", evoked_hz - target_hz, spec.grid, "RdBu_r", (-top_hz, top_hz), hz),
    )
    with _drawing, rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((12, 4.2), layout="constrained")
        figure.suptitle(_caption(entry))
        for place, (title, values, grid, colours, limits, unit) in enumerate(panels, 1):
            axes, half_um = figure.add_subplot(1, len(panels), place), grid.side_um / 2
            extent = (-half_um, half_um, -half_um, half_um)
            image = axes.imshow(values, colours, clim=limits, extent=extent, interpolation="none")
            axes.set(title=title, xlabel="x, µm", ylabel="y, µm")
            figure.colorbar(image, orientation="horizontal", label=unit)
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=200)
    return buffer.getvalue()
