"""Files as other programs write them, as bytes."""

import io
from datetime import UTC, datetime

import h5py
import numpy as np
import scipy.io
import tifffile


def _written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def npz(**arrays):
    return _written(lambda file: np.savez_compressed(file, **arrays))


def mat(**variables):
    return _written(lambda file: scipy.io.savemat(file, variables))


def tiff(pixels, **options):
    return _written(lambda file: tifffile.imwrite(file, pixels, **options))


def hdf5(fill, **options):
    def write(buffer):
        with h5py.File(buffer, "w", **options) as file:
            fill(file)

    return _written(write)


def mat73(name, array):
    def fill(file):
        file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_("double")

    return hdf5(fill, userblock_size=512)


def nwb(fill):
    from pynwb import NWBHDF5IO, NWBFile

    def write(file):
        fill(session := NWBFile("A test", "test", datetime(2027, 1, 1, tzinfo=UTC)))
        with NWBHDF5IO(file=file, mode="w") as writer:
            writer.write(session)

    return hdf5(write)


def lines(heading, *columns, separator=","):
    rows = [heading, *(separator.join(map(str, row)) for row in zip(*columns, strict=True))]
    return "\n".join(rows).encode()
