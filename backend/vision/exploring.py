"""What the encoder's page shows. Cells are numbered from 0, through its recordings in turn."""

from typing import Any

import numpy as np
from django.http import Http404

from backend.vision.encoders import fit_of
from backend.vision.models import EncoderRow
from backend.web.responses import as_rows
from encoder import anatomy
from encoder.barcodes import clustered
from encoder.recordings import Layout

_NEIGHBOURS, _MOST_COMPARED = 6, 400


def _known(value: Any) -> float | None:
    return round(float(value), 4) if np.isfinite(value) else None


class Explorer:
    def __init__(self, stored: EncoderRow) -> None:
        self.fit, self.used = fit_of(stored), stored.used
        self.layouts = [Layout.open(recording.folder) for recording in self.used]
        self.barcodes = anatomy.barcodes(self.fit.encoder)
        #: Of each cell, its recording's place, and its own within that.
        self.places = [(r, c) for r, each in enumerate(self.layouts) for c in range(each.cells)]
        self._orientations_deg = self.barcodes.orientations_deg

    def _facts(self, cell: int) -> dict[str, Any]:
        recording, own = self.places[cell]
        layout, has_rows = self.layouts[recording], self.barcodes.weights.shape[1] > 1
        return {
            "cell": cell,
            "recording": self.used[recording].name,
            "electrode": int(layout.electrodes[own]) if layout.electrodes[own] >= 0 else None,
            "population": str(layout.populations[own]),
            "orientation_deg": float(self._orientations_deg[cell]) if has_rows else None,
            "true_orientation_deg": _known(layout.orientations_deg[own]),
            "gains": {model: _known(gains[cell]) for model, gains in self.fit.gains.items()},
        }

    def anatomy(self) -> dict[str, Any]:
        core, first = self.fit.encoder.core, self.layouts[0]
        primate = all(layout.primate for layout in self.layouts)
        lgn = anatomy.lgn_units(core, first.frame_ms, primate=primate)
        lgn_rows, oriented_rows = (
            [
                {k: as_rows(v) if isinstance(v, np.ndarray) else v for k, v in u._asdict().items()}
                for u in units
            ]
            for units in (lgn, anatomy.oriented_units(core, lgn))
        )
        return {
            "frame_ms": first.frame_ms,
            "lgn": lgn_rows,
            "oriented": oriented_rows,
            "signs": self.barcodes.signs.astype(int).tolist(),
            "layers": self.barcodes.layers.tolist(),
            "cells": [self._facts(cell) for cell in range(len(self.places))],
        }

    def similarity(self, part: str) -> dict[str, Any]:
        count = len(self.places)
        cells = np.linspace(0, count - 1, min(count, _MOST_COMPARED)).round().astype(int)
        cosine = self.barcodes.likeness(cells, cells, part).cosine
        order = clustered(cosine)
        return {"cells": cells[order].tolist(), "cosine": as_rows(cosine[order][:, order], 2)}

    def cell(self, cell: int, part: str) -> dict[str, Any]:
        if cell >= len(self.places):
            raise Http404(f"The encoder has {len(self.places)} cells, numbered from 0.")
        (recording, own), weights = self.places[cell], self.barcodes.weights
        shape = self.layouts[recording].frame_shape
        (cosine,), (turn_deg,) = self.barcodes.likeness(
            np.array([cell]), np.arange(len(weights)), part
        )
        nearest = [other for other in np.argsort(-cosine).tolist() if other != cell][:_NEIGHBOURS]
        return {
            **self._facts(cell),
            "barcode": as_rows(weights[cell], 4),
            "field": as_rows(anatomy.preferred_stimulus(self.fit.encoder, recording, own, shape)),
            "neighbours": [
                {
                    **self._facts(other),
                    "barcode": as_rows(weights[other], 4),
                    "cosine": float(cosine[other]),
                    "turn_deg": float(turn_deg[other]),
                }
                for other in nearest
            ],
        }

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "barcodes": self.barcodes.weights,
            "signs": self.barcodes.signs,
            "layers": self.barcodes.layers,
            "recording": np.array([self.used[recording].name for recording, _ in self.places]),
            "places_px": np.concatenate([each.places_px for each in self.fit.encoder.readouts]),
            **{f"gain_{model}": gains for model, gains in self.fit.gains.items()},
            **{f"gaze_px_{r.name}": g for r, g in zip(self.used, self.fit.gazes_px, strict=False)},
        }
