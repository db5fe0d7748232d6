"""One target's result as a figure for a paper or a slide."""

import io
import threading
import warnings
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from backend.errors import NotReadyError
from backend.experiments.arrays import trial_maps_hz
from backend.experiments.limits import for_target, unpack
from backend.experiments.models import DECODED, Entry
from backend.web import places
from simulation.maps import Grid
from simulation.prosthesis.meter import power_in_words

#: Titles are users' text, and an SVG keeps text editable.
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}
_drawing = threading.Lock()  # Matplotlib's settings are global


def _limits_in_words(entry: Entry) -> str:
    limits = entry.experiment.limits
    is_regional = "region" in limits or bool(entry.target and entry.target.has_region)
    said = {
        f"The mean drive is limited to {limits.get('max_mean_drive')}.": "max_mean_drive" in limits,
        f"Warming is limited to {limits.get('max_warming_c')} °C.": "max_warming_c" in limits,
        "Dead LEDs are outlined in red.": "dead_leds" in limits,
        "The scores cover only the outlined region.": is_regional,
        "The run is not complete.": entry.experiment.partial,
    }
    return " ".join(sentence for sentence, applies in said.items() if applies)


def _light_in_words(entry: Entry) -> str:
    spec, used = entry.experiment.setup.spec, entry.pattern.light if entry.pattern else {}
    return power_in_words(used, spec) if "warming_c" in used else f"Under {spec.convention}."


def _outline(axes: Axes, mask: np.ndarray | None, grid: Grid, colour: str) -> None:
    """Along the edges of the bins."""
    if mask is not None:
        fine = Grid(4 * grid.count + 2, grid.pitch_um / 4)
        inside = np.pad(np.kron(mask, np.ones((4, 4))), 1)
        axes.contour(*fine.centres_um(), inside, [0.5], colors=colour, linewidths=1.2)


def _caption(entry: Entry) -> str:
    experiment = entry.experiment
    scores = entry.results.filter(condition=DECODED).latest("number").target_scores
    decoder = f"{experiment.decoder_name}{' (transfer)' if experiment.transfer else ''}"
    title = ": ".join(dict.fromkeys(text[:70] for text in (experiment.title, str(entry))))
    said = [f"{decoder} in {experiment.engine}, on {experiment.setup.name}."]
    if own := experiment.own_light:
        said.append(own["description"])
    if scores:
        said.append(
            f"Per trial: MSE {scores['mse']['mean']:.4f}, 1 - SSIM "
            f"{scores['one_minus_ssim']['mean']:.3f}, column RMSE "
            f"{scores['column_rmse_hz']['mean']:.2f} Hz."
        )
    return (
        f"{''.join(c if c.isprintable() else ' ' for c in title)}\n"
        f"{' '.join(said)}\n{_light_in_words(entry)}\n{_limits_in_words(entry)}"
    ).strip()


def draw_figure(entry: Entry, kind: str, *, blurred: bool) -> bytes:
    if not (trials := trial_maps_hz(entry)) or entry.pattern is None:
        raise NotReadyError("No trial of that target has finished.")
    spec, target, evoked_hz = entry.experiment.setup.spec, entry.target, np.mean(trials, 0)
    target_hz, region = (target.array("rates_hz"), target.region()) if target else (evoked_hz, None)
    if blurred:
        target_hz, evoked_hz = spec.grid.blur_within(target_hz, region), spec.grid.blur(evoked_hz)
    top_hz = max(*np.percentile([target_hz, evoked_hz], 99, (1, 2)), 1.0)
    if region is not None:
        target_hz = np.where(region, target_hz, np.nan)
    hz = "Hz per bin, at column scale" if blurred else "Hz per bin"
    caption, masks = (
        _caption(entry),
        for_target(unpack(entry.experiment.limits, spec), entry.target),
    )
    lit = "Mean of the frames" if (entry.pattern.own or {}).get("frames", 1) > 1 else "LED pattern"
    panels = [
        ("Target", target_hz, spec.grid, "inferno", (0, top_hz), hz),
        (lit, entry.pattern.array("pattern"), spec.leds, "gray", (0, 1), "drive"),
        (f"Evoked, mean of {len(trials)}", evoked_hz, spec.grid, "inferno", (0, top_hz), hz),
        ("Evoked - target", evoked_hz - target_hz, spec.grid, "RdBu_r", (-top_hz, top_hz), hz),
    ][slice(None) if target else slice(1, 3)]
    with places.reading(), _drawing, rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((12 if target else 8, 4.4), layout="constrained")
        figure.suptitle(caption)
        for place, (title, values, grid, colours, limits, unit) in enumerate(panels, 1):
            axes, half_um = figure.add_subplot(1, len(panels), place), grid.side_um / 2
            extent = (-half_um, half_um, -half_um, half_um)
            image = axes.imshow(values, colours, clim=limits, extent=extent, interpolation="none")
            if unit == "drive":
                _outline(axes, masks.dead_leds, grid, "#ff4d5e")
            else:
                _outline(axes, masks.region, grid, "#0aa34f")
            axes.set(title=title, xlabel="x, µm", ylabel="y, µm", xlim=extent[:2], ylim=extent[2:])
            figure.colorbar(image, orientation="horizontal", label=unit)
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=200)
    return buffer.getvalue()
