"""Files as other programs write them, as bytes."""

import io
from datetime import UTC, datetime
from zipfile import ZipFile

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


def workbook(**sheets):
    """The least that makes an .xlsx. A text that begins with # is a failed formula."""

    def cell(value):
        if not isinstance(value, str):
            return f"<c><v>{value}</v></c>"
        is_error = value.startswith("#")
        return f'<c t="e"><v>{value}</v></c>' if is_error else f'<c t="str"><v>{value}</v></c>'

    def write(buffer):
        numbered = [*enumerate(sheets, 1)]
        named = "".join(f'<sheet name="{name}" r:id="s{n}"/>' for n, name in numbered)
        kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        links = "".join(
            f'<Relationship Id="s{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>'
            for n, _ in numbered
        )
        book = f'<Relationship Id="b" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
        with ZipFile(buffer, "w") as file:
            file.writestr("_rels/.rels", f"<Relationships>{book}</Relationships>")
            file.writestr("xl/workbook.xml", f"<workbook><sheets>{named}</sheets></workbook>")
            file.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
            for n, name in numbered:
                rows = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in sheets[name])
                file.writestr(
                    f"xl/worksheets/{n}.xml",
                    f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
                )

    return _written(write)
