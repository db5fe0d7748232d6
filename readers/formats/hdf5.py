"""HDF5's datasets, with what their attributes and dimension scales say."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from readers import units
from readers.choices import left_out
from readers.contents import Labels, StoredArray, Variable
from readers.formats import sonata
from readers.formats.hdf5_nodes import datasets, scaled, text_attribute, whole
from readers.formats.vectors import pixel_um

_AXES = {
    "t": "t time times frame frames trial trials",
    "z": "z plane planes depth slice slices",
    "c": "c ch channel channels",
    "y": "y row rows height",
    "x": "x col column columns width",
}
_FACTORS, _OFFSETS = ("scale_factor", "conversion"), ("add_offset", "offset")
_GAPS, _UNITS = ("_FillValue", "missing_value"), ("unit", "units")


def _letter(name: str) -> str:
    words = set(units.words(name))
    return next((letter for letter, own in _AXES.items() if words & set(own.split())), "?")


def _dimensions(dataset: Any) -> tuple[str, dict[int, Labels]]:
    """A letter for each, if the rows and columns are named, and their coordinates."""
    letters, labels = "", {}
    for axis, dimension in enumerate(dataset.dims):
        scale = dimension[0] if len(dimension) else None
        name = dimension.label or (scale.name.rpartition("/")[2] if scale else "")
        letters += _letter(name)
        if scale and letters[-1] in "xy" and scale.shape == (dataset.shape[axis],):
            values = whole(scale).astype(float)
            if np.isfinite(values).all() and 1 < len(np.unique(values)) == len(values):
                labels[axis] = Labels.of(
                    values, units.length_unit(f"{name} {text_attribute(scale, *_UNITS)}")
                )
    if "t" not in letters and letters.count("?") == 1:
        letters = letters.replace("?", "t")
    return letters if {"x", "y"} <= {*letters} else "", labels


def _number(dataset: Any, names: tuple[str, ...], usual: float) -> float:
    values = (np.ravel(dataset.attrs[name]) for name in names if name in dataset.attrs)
    return next(
        (float(own[0]) for own in values if own.size == 1 and own.dtype.kind in "iuf"), usual
    )


def _array(path: Path, dataset: Any) -> StoredArray:
    gap = _number(dataset, _GAPS, np.nan)
    scale = _number(dataset, _FACTORS, 1), _number(dataset, _OFFSETS, 0), gap
    stated = (
        {**dataset.file.attrs, **dataset.parent.attrs, **dataset.attrs} if dataset.ndim > 1 else {}
    )
    sizes = {
        name: size for name, value in stated.items() if (size := pixel_um(name, np.asarray(value)))
    }
    followed = {*sizes, *_FACTORS, *_OFFSETS, *_GAPS, *_UNITS, "DIMENSION_LABELS", "DIMENSION_LIST"}
    axes, labels = _dimensions(dataset) if dataset.ndim > 1 else ("", {})
    return StoredArray(
        dataset.name[1:],
        dataset.shape,
        dataset.dtype,
        partial(scaled, path, dataset.name, *scale),
        axes=axes,
        unit=text_attribute(dataset, *_UNITS),
        pixel_um=next(iter(sizes.values()), None),
        labels=labels,
        has_gaps=any(name in dataset.attrs for name in _GAPS),
        sources=tuple(dataset.dims[axis][0].name[1:] for axis in labels),
        notes=left_out("Attributes", (name for name in stated if name not in followed)),
    )


def read_hdf5(path: Path) -> list[Variable]:
    with h5py.File(path) as file:
        spikes = sonata.spikes_in(file)
        others = (
            each for each in datasets(file) if not (spikes and each.name.startswith("/spikes/"))
        )
        return [*filter(None, [spikes]), *(_array(path, each) for each in others)]
