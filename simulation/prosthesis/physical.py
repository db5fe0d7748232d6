"""Physical light: every LED shines from its whole face, and no light is gained.

The light table is the response to a 10 µm square. Such squares are laid out around a cell, and each
counts by the share of it that an LED's face covers, so light is conserved at any pitch and size.
Cells at one depth and one place under their LED share a stencil, which therefore stays in cache.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import fft

from simulation.compiled import summing_helper, summing_kernel
from simulation.errors import InputError
from simulation.maps import Grid
from simulation.prosthesis.optics import DEPTH_STEP_UM, Optics
from simulation.prosthesis.spread import EMITTER_UM, SOURCE_FLUX, LightTable
from simulation.spec import SetupSpec

#: Light is followed sideways for this many widths of the gap, which holds 97% of it.
_GAP_REACH = 5
#: Past the table's own rounding.
_MOST_SHARE = 1.01
_MOST_RADIUS_UM = 3000
_BATCH = 4


def _axis_um(reach_um: float) -> np.ndarray:
    half = int(reach_um / EMITTER_UM)
    return np.arange(-half, half + 1) * EMITTER_UM


def _across_gap(gap_um: float) -> np.ndarray:
    """The share of a point's light that falls on each square below it, by Lambert's law."""
    axis_um = _axis_um(_GAP_REACH * gap_um + EMITTER_UM)
    edges_um = np.append(axis_um, axis_um[-1] + EMITTER_UM) - EMITTER_UM / 2
    slant_um = np.hypot(edges_um, gap_um)[:, None]
    half = edges_um[:, None] / slant_um * np.arctan(edges_um / slant_um)
    return np.asarray(np.diff(np.diff(half + half.T, axis=0), axis=1) / (2 * np.pi))


def footprint(light: LightTable, depth_um: float, gap_um: float = 0) -> np.ndarray:
    """The share of each square's light that reaches a cell under the middle one."""
    if light.radius_um[-1] > _MOST_RADIUS_UM:
        raise InputError(f"For physical light, a table may reach {_MOST_RADIUS_UM} µm at most.")
    axis_um = _axis_um(light.radius_um[-1])
    shares = light.at(depth_um, np.hypot(axis_um[:, None], axis_um))
    if shares.sum() > _MOST_SHARE:
        raise InputError(
            f"By this light table, {shares.sum():.0%} of the emitted light reaches a depth of "
            f"{depth_um:g} µm. Physical light cannot gain: give shares of a 10 µm emitter's flux."
        )
    shares /= max(shares.sum(), 1)
    if not gap_um:
        return shares
    side = len(shares) + len(landing := _across_gap(gap_um)) - 1
    shape = (fft.next_fast_len(side, real=True),) * 2
    blurred = fft.irfft2(fft.rfft2(shares, shape) * fft.rfft2(landing, shape), shape)
    return np.asarray(blurred[:side, :side].clip(0))


def require_conserved(light: LightTable, shallowest_um: float, deepest_um: float) -> None:
    for depth_um in np.arange(shallowest_um, deepest_um + 1, DEPTH_STEP_UM):
        footprint(light, depth_um)


def stencil_shape(spec: SetupSpec, light: LightTable) -> tuple[int, int]:
    """Along one side: the places that a cell can have under its LED, and the LEDs that reach it."""
    reach_um = light.radius_um[-1] + (_GAP_REACH * spec.gap_um + EMITTER_UM) * bool(spec.gap_um)
    half = math.ceil((_axis_um(reach_um)[-1] + EMITTER_UM / 2) / spec.led_pitch_um)
    return math.ceil(spec.led_pitch_um / EMITTER_UM), 2 * half + 1


def _coverage(spec: SetupSpec, places: int, width: int, squares: int) -> np.ndarray:
    """Along one axis, how much of each square each LED covers: (place and LED, square)."""
    step_um, face_um = spec.led_pitch_um / places, spec.led_face_um
    leds_um = Grid(width, spec.led_pitch_um).axis_um - Grid(places, step_um).axis_um[:, None]
    apart_um = np.abs(leds_um.reshape(-1, 1) - Grid(squares, EMITTER_UM).axis_um)
    overlap_um = ((face_um + EMITTER_UM) / 2 - apart_um).clip(0, min(face_um, EMITTER_UM))
    # Where places and squares are out of step, the sum over places must still be the whole face.
    return np.asarray(overlap_um * (face_um / step_um / overlap_um.sum(0)))


@summing_helper
def _column_end(places: np.ndarray, order: np.ndarray, first: int) -> int:
    end = first + 1
    while end < len(order) and places[order[end], 2] == places[order[first], 2]:
        end += 1
    return end


@summing_helper
def _gather(stencil: np.ndarray, strips: np.ndarray, start: int, values: np.ndarray) -> None:
    """Four patterns at a time share the loads of the stencil."""
    whole = len(strips) // 4 * 4
    for n in range(0, whole, 4):
        a, b = strips[n, start:], strips[n + 1, start:]
        c, d = strips[n + 2, start:], strips[n + 3, start:]
        w = x = y = z = np.float32(0)
        for i in range(len(stencil)):
            tap = stencil[i]
            w, x, y, z = w + tap * a[i], x + tap * b[i], y + tap * c[i], z + tap * d[i]
        values[n], values[n + 1], values[n + 2], values[n + 3] = w, x, y, z
    for n in range(whole, len(strips)):
        a, w = strips[n, start:], np.float32(0)
        for i in range(len(stencil)):
            w += stencil[i] * a[i]
        values[n] = w


@summing_kernel
def _carry(
    stencils: np.ndarray,
    places: np.ndarray,
    order: np.ndarray,
    padded: np.ndarray,
    values: np.ndarray,
    forwards: bool,
) -> None:
    """From patterns that have a margin at each side to each cell's value, or back.

    Cells come column by column. With a column's LEDs copied to a strip, a cell's are contiguous.
    """
    (count, rows, _), width, first = padded.shape, stencils.shape[1], 0
    flat, margin = stencils.reshape(len(stencils), -1), (width - 1) * width
    strips = np.zeros((count, rows * width + 2 * margin), np.float32)
    while first < len(order):
        column, end = np.uint64(places[order[first], 2]), _column_end(places, order, first)
        if forwards:
            for n, row in np.ndindex(count, rows):
                at = np.uint64(margin + row * width)
                for i in range(np.uint64(width)):
                    strips[n, at + i] = padded[n, row, column + i]
            for cell in order[first:end]:
                _gather(flat[places[cell, 0]], strips, places[cell, 1] * width, values[:, cell])
        else:
            for n in range(count):
                strips[n] = 0
                for cell in order[first:end]:
                    stencil, at = places[cell, 0], np.uint64(places[cell, 1] * width)
                    value = values[n, cell]
                    for i in range(np.uint64(width * width)):
                        strips[n, at + i] += flat[stencil, i] * value
                for row in range(rows):
                    at = np.uint64(margin + row * width)
                    for i in range(np.uint64(width)):
                        padded[n, row, column + i] += strips[n, at + i]
        first = end


@dataclass(frozen=True, eq=False)
class PhysicalOptics(Optics):
    #: The flux from each LED around a cell, shaped (stencil, row, column).
    stencils: np.ndarray
    #: For each cell: its stencil, or -1 if it gets no light, and where that starts in the array.
    #: Rows and columns count from a margin of one stencil less one LED.
    places: np.ndarray
    led_count: int

    @classmethod
    def of(cls, light: LightTable, spec: SetupSpec, positions_um: np.ndarray) -> Self:
        """`positions_um` is (x, y, depth) by cell, from the array's centre. NaN gets no light."""
        places, width = stencil_shape(spec, light)
        fine = Grid(spec.led_count * places, spec.led_pitch_um / places)
        led, place = np.divmod(fine.locate(positions_um[0], positions_um[1]), places)
        start = led + width // 2
        is_lit = ~np.isnan(positions_um[2]) & np.all(
            (start >= 0) & (start < spec.led_count + width - 1), 0
        )
        steps, depth = np.unique(
            np.rint(positions_um[2, is_lit] / DEPTH_STEP_UM), return_inverse=True
        )
        stencils = np.empty((len(steps), places, places, width, width), np.float32)
        for own, step in zip(stencils, steps, strict=True):
            shares = footprint(light, step * DEPTH_STEP_UM, spec.gap_um)
            covered = _coverage(spec, places, width, len(shares))
            flux = SOURCE_FLUX * spec.max_intensity * covered @ shares @ covered.T
            own[:] = flux.reshape(places, width, places, width).swapaxes(1, 2)
        stencil = np.full(len(is_lit), -1)
        stencil[is_lit] = (depth * places + place[0, is_lit]) * places + place[1, is_lit]
        listed = np.stack([stencil, *start], 1).astype(np.int32)
        return cls(stencils.reshape(-1, width, width), listed, spec.led_count)

    @cached_property
    def _tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Copies, so that stored optics need no kernel of their own."""
        lit = np.flatnonzero(self.places[:, 0] >= 0)
        order = lit[np.lexsort(self.places[lit, 1:].T)]
        return np.array(self.stencils), np.array(self.places), order

    @property
    def cell_count(self) -> int:
        return len(self.places)

    def _carried(self, patterns: np.ndarray, values: np.ndarray, *, forwards: bool) -> None:
        margin = self.stencils.shape[1] - 1
        side, inner = self.led_count + 2 * margin, slice(margin, margin + self.led_count)
        for start in range(0, len(values), _BATCH):
            part = slice(start, start + _BATCH)
            padded = np.zeros((len(values[part]), self.led_count, side), np.float32)
            padded[..., inner] = patterns[part]
            _carry(*self._tables, padded, values[part], forwards)
            if not forwards:
                patterns[part] = padded[..., inner]

    def flux(self, patterns: np.ndarray) -> np.ndarray:
        flux = np.zeros((len(patterns), self.cell_count), np.float32)
        self._carried(patterns, flux, forwards=True)
        return flux

    def transposed(self, values: np.ndarray) -> np.ndarray:
        patterns = np.zeros((len(values), self.led_count, self.led_count), np.float32)
        self._carried(patterns, np.array(values, np.float32, order="C"), forwards=False)
        return patterns

    def brightest(self) -> np.ndarray:
        width = self.stencils.shape[1]
        padded = np.zeros((self.led_count + 2 * (width - 1),) * 2, np.float32)
        for stencil, row, column in self.places[self.places[:, 0] >= 0].tolist():
            window = padded[row : row + width, column : column + width]
            np.maximum(window, self.stencils[stencil], out=window)
        return padded[width - 1 : 1 - width, width - 1 : 1 - width]

    def of_cells(self, cells: np.ndarray) -> Self:
        return replace(self, places=self.places[cells])

    def arrays(self) -> dict[str, np.ndarray]:
        return {"stencils": self.stencils, "places": self.places}

    @classmethod
    def restore(cls, arrays: dict[str, np.ndarray], led_count: int) -> Self:
        return cls(arrays["stencils"], arrays["places"], led_count)
