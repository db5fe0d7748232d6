"""What a fitted encoder's units do, in a physiologist's terms."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from encoder.barcodes import Barcodes
from encoder.core import Core
from encoder.network import Encoder

#: Below this correlation between its ON and OFF weights, a filter is push-pull.
_OPPOSED = -0.3
#: A pathway with less of a filter's squared weight than this does not count.
_LEAST_SHARE = 0.1
#: A filter is M if its transience passes a half, with this much earliness worth a whole 1.
_EARLY_MS = 80
_ASCENT_STEPS, _PREFERRED_NORM = 25, 20.0


class LgnUnit(NamedTuple):
    polarity: str
    #: M or P, in a primate. Otherwise empty.
    pathway: str
    #: At its centre, by lag.
    course: np.ndarray
    #: At its peak.
    field: np.ndarray
    peak_ms: float
    #: 0 if the course has one sign, and 1 if its lobes cancel.
    transience: float


class OrientedUnit(NamedTuple):
    excites: bool
    kind: str
    #: Its weights on the ON units, and on the OFF units.
    on: np.ndarray
    off: np.ndarray
    #: Between those, within each pathway that counts.
    correlations: dict[str, float]


def lgn_units(core: Core, frame_ms: float, *, primate: bool) -> list[LgnUnit]:
    # A negative gain in the batch norm turns a filter over.
    gains = core.norms[0].get_parameter("weight").sign()[:, None, None, None]
    units = []
    for weights in (core.lgn_filters() * gains).detach().numpy():
        flat = weights.reshape(len(weights), -1)
        course = flat[:, np.square(flat).sum(0).argmax()]
        # Its first lobe names it, even if the second is as large.
        onset = int(np.argmax(np.abs(course) >= np.abs(course).max() / 2))
        sign = np.sign(course[onset])
        peak = onset + int(np.argmax(np.append(np.diff(sign * course[onset:]), -1) < 0))
        transience = float(1 - abs(course.sum()) / np.abs(course).sum())
        polarity = "ON" if sign > 0 else "OFF"
        units.append(LgnUnit(polarity, "", course, weights[peak], peak * frame_ms, transience))
    if not primate:
        return units
    usual_ms = np.median([unit.peak_ms for unit in units])
    return [
        unit._replace(
            pathway="M" if unit.transience + (usual_ms - unit.peak_ms) / _EARLY_MS > 0.5 else "P"
        )
        for unit in units
    ]


def _kind(correlations: dict[str, float]) -> str:
    opposed = sorted(pathway for pathway, value in correlations.items() if value < _OPPOSED)
    kinds = {(): "other", ("",): "push-pull", ("M", "P"): "push-pull, M and P"}
    return kinds.get(tuple(opposed)) or f"push-pull, {opposed[0]} only"


def oriented_units(core: Core, inputs: list[LgnUnit]) -> list[OrientedUnit]:
    is_on = np.array([unit.polarity == "ON" for unit in inputs])
    pathways = np.array([unit.pathway for unit in inputs])
    units = []
    for weights, sign in zip(core.oriented_filters().detach().numpy(), core.signs, strict=False):
        correlations = {}
        for pathway in np.unique(pathways).tolist():
            on, off = (
                weights[(pathways == pathway) & side].sum(0).ravel() for side in (is_on, ~is_on)
            )
            if (
                on.any()
                and off.any()
                and np.square(weights[pathways == pathway]).sum() >= _LEAST_SHARE
            ):
                correlations[pathway] = float(np.corrcoef(on, off)[0, 1])
        maps = weights[is_on].sum(0), weights[~is_on].sum(0)
        units.append(OrientedUnit(bool(sign > 0), _kind(correlations), *maps, correlations))
    return units


def barcodes(encoder: Encoder) -> Barcodes:
    """Of all recordings' cells in turn."""
    core, weights = encoder.core, torch.cat([readout.weights for readout in encoder.readouts])
    by_row = weights.detach().unflatten(1, (core.orientations, -1))
    return Barcodes(by_row.numpy(), core.signs.numpy(), core.layers.numpy())


def preferred_stimulus(
    encoder: Encoder, recording: int, cell: int, frame_shape: tuple[int, int]
) -> np.ndarray:
    """The film of a given energy that drives a cell most, shaped (lag, row, column).

    Unlike a spike-triggered average, it shows the field of a complex cell too.
    """
    noise = np.random.default_rng(0).standard_normal(
        (1, encoder.core.lags, *frame_shape), np.float32
    )
    film, readout = 0.3 * torch.from_numpy(noise), encoder.readouts[recording]
    for _ in range(_ASCENT_STEPS):
        drive = readout.forward(encoder.core.forward(film.requires_grad_()), slice(cell, cell + 1))
        (slope,) = torch.autograd.grad(drive.sum(), film)
        steepest = _PREFERRED_NORM * functional.normalize(slope.flatten(), dim=0).view_as(film)
        film = film.detach().lerp(steepest, 0.3)
    return film[0].numpy()
