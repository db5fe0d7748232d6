"""What the forward model expects of a pattern, before any trial."""

from typing import NamedTuple

import numpy as np
import torch

from decoder.limits import Limits
from decoder.objective import Goal, Objective
from decoder.optimised import Optimised
from decoder.scale import SSIM_WINDOW
from decoder.scores import region_box

_PROBE_UM = 400.0
#: By how much a target must pass a bound, at column scale, to count as beyond it.
_MARGIN_HZ = 0.5


class Forecast(NamedTuple):
    rates_hz: np.ndarray
    #: What one trial is expected to score. The RMSE is the root of the expected squared error.
    scores: dict[str, float]
    #: For each reason, the bins where the target cannot be met.
    out_of_reach: dict[str, np.ndarray]


class Forecaster:
    def __init__(self, decoder: Optimised) -> None:
        self._setup, self._objective = decoder.setup, Objective(decoder.model)
        # Lit columns inhibit each other, so the highest rates come from lighting them apart.
        leds, grid = self._setup.spec.leds, self._setup.spec.grid
        x, y = (np.floor(axis_um / _PROBE_UM) % 2 for axis_um in leds.centres_um())
        probes = [0 * x, 0 * x + 1, *(x + 2 * y == phase for phase in range(4))]
        probes = [probe * self._setup.spec.white_drive for probe in probes]
        self._can_suppress = self._setup.spec.can_suppress
        if self._can_suppress:
            # Which LEDs excite and which inhibit depends on the cells under them.
            extremes_hz = np.multiply.outer([0, self._setup.spec.max_rate_hz], np.ones(grid.shape))
            best = decoder.decode(extremes_hz, target_kind="mean")
            probes += [pattern * (probe > 0) for pattern in best for probe in probes[1:]]
        columns_hz = decoder.model(torch.from_numpy(np.array(probes, np.float32))).column_hz.numpy()
        self._rest_hz = columns_hz[0]
        self._lowest_hz, self._highest_hz = columns_hz.min(0), columns_hz.max(0)

    def _out_of_reach(self, target_hz: np.ndarray, limits: Limits) -> dict[str, np.ndarray]:
        spec, inside = self._setup.spec, limits.bins(self._setup.spec)
        wanted_hz = spec.grid.blur_within(target_hz, inside)
        unlit = spec.onto_map(limits.live_leds(spec)) < 0.5
        below_rest = wanted_hz < self._rest_hz - _MARGIN_HZ
        above_rest = wanted_hz > self._rest_hz + _MARGIN_HZ
        if self._can_suppress:
            reasons = {
                "too_low": ~unlit & (wanted_hz < self._lowest_hz - _MARGIN_HZ),
                "outside_array": unlit & (below_rest | above_rest),
            }
        else:
            reasons = {"below_rest": below_rest, "outside_array": unlit & above_rest}
        reasons["too_strong"] = ~unlit & (wanted_hz > self._highest_hz + _MARGIN_HZ)
        return {reason: inside & bins for reason, bins in reasons.items()}

    def forecast(self, target_hz: np.ndarray, pattern: np.ndarray, limits: Limits) -> Forecast:
        inside = limits.bins(self._setup.spec)
        # The kind only weighs the errors against each other, so any will do.
        goal = Goal.of(torch.tensor(target_hz[None]).float(), ["mean"], inside)
        errors = self._objective.errors(torch.tensor(pattern[None]), goal)
        # A window is named by its first row and column, so the last ten of a box start none.
        windows = tuple(
            slice(side.start, side.stop - SSIM_WINDOW + 1) for side in region_box(inside)
        )
        scores = {
            "mse": errors.fine[0].numpy()[inside].mean(),
            "one_minus_ssim": errors.unlike[0][windows].mean(),
            "column_rmse_hz": np.sqrt(errors.column[0].numpy()[inside].mean()),
        }
        return Forecast(
            errors.rates_hz[0].numpy(),
            {name: float(value) for name, value in scores.items()},
            self._out_of_reach(target_hz, limits),
        )
