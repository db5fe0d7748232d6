"""Turning what a file holds into a target for a setup."""

import secrets

import numpy as np
from django.contrib.auth.models import User

from backend.setups import runtime
from backend.setups.models import Setup
from backend.setups.preparation import ensure_preparing
from backend.targets.models import Target
from backend.targets.readers import Contents
from simulation.errors import InputError
from simulation.maps import Grid, check_finite, check_rates, fit_picture

#: What the brightest pixel of an image stands for, unless the user says.
DEFAULT_PEAK_HZ = 25.0


def _pick(contents: Contents, index: int | None) -> np.ndarray:
    count = len(contents.maps)
    if (index is None and count > 1) or (index or 0) >= count:
        raise InputError(
            f"The file holds {count} map{'s' * (count > 1)}. Choose one by its index, from 0 to "
            f"{count - 1}."
        )
    values = contents.maps[index or 0]
    check_finite(values)
    return np.asarray(values, np.promote_types(values.dtype, np.float32))


def pick_picture(contents: Contents, index: int | None) -> np.ndarray:
    picture = _pick(contents, index) / (contents.white or 1)
    if picture.min() < 0 or picture.max() > 1:
        raise InputError(
            f"A picture for the LEDs must lie in [0, 1], but this runs from {picture.min():g} to "
            f"{picture.max():g}."
        )
    return np.asarray(picture)


def _fit(values: np.ndarray, grid: Grid, notes: list[str]) -> np.ndarray:
    rows, columns = values.shape
    if values.shape != grid.shape:
        notes.append(
            f"Resampled from {rows} x {columns} to {grid.count} x {grid.count}, {grid.side_um:g} "
            "µm across."
        )
    if rows != columns:
        notes.append("It is not square, so it was centred, with zeros beside it.")
    return fit_picture(values, grid)


def target_from_map(
    setup: Setup,
    contents: Contents,
    name: str,
    owner: User,
    *,
    index: int | None,
    peak_rate_hz: float | None,
) -> Target:
    rates_hz, notes = _pick(contents, index), list(contents.notes)
    if contents.white:
        peak_rate_hz = peak_rate_hz or DEFAULT_PEAK_HZ
    if peak_rate_hz and rates_hz.min() >= 0:
        if (peak := rates_hz.max()) == 0:
            raise InputError("The map is zero everywhere, so it has no peak to scale.")
        rates_hz = rates_hz / peak * peak_rate_hz
        notes.append(f"Its highest value, {peak:g}, stands for {peak_rate_hz:g} Hz.")
    check_rates(rates_hz)
    if rates_hz.max() <= 1:
        notes.append(
            f"Read as Hz, its peak of {rates_hz.max():g} is below resting activity. Give a peak "
            "rate to rescale it."
        )
    return Target.store(
        setup, name, _fit(rates_hz, setup.spec.grid, notes), owner=owner, notes=notes
    )


def target_from_picture(
    setup: Setup, contents: Contents, name: str, owner: User, *, index: int | None, seed: int | None
) -> Target:
    """Show a picture on the LEDs, and keep the map of one trial."""
    from simulation.samples import evoke

    picture, notes = pick_picture(contents, index), list(contents.notes)
    pattern = _fit(picture, setup.spec.leds, notes).clip(0, 1)
    ensure_preparing(setup)
    seed = secrets.randbits(31) if seed is None else seed
    rates_hz = evoke(runtime.engine(setup), pattern, seed=seed)
    notes.append(f"It is the map of one trial with the picture on the LEDs (seed {seed}).")
    return Target.store(setup, name, rates_hz, pattern, owner, notes)
