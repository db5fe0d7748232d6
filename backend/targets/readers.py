"""Reading maps from files: the file's own values, row 0 on top."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np
from PIL import Image, ImageOps

from backend.targets.tables import read_table
from simulation.errors import InputError

MAX_SIDE = 8192
_MIN_SIDE = 4
_MAX_ASPECT = 4


@dataclass(frozen=True)
class Contents:
    maps: np.ndarray  # (map, row, column)
    #: The value of white, for an image. An image's values are not rates.
    white: int | None = None
    notes: tuple[str, ...] = ()


def read_numbers(path: Path) -> np.ndarray:
    """The array of an .npy file. It is memory-mapped, not read."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(
            "This is not a complete .npy file of numbers. Save the array with numpy.save."
        ) from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"The array holds {array.dtype.name} values, not real numbers.")
    return np.asarray(array)


def read_array(path: Path) -> np.ndarray:
    """One map or a stack from an .npy file."""
    array = read_numbers(path)
    if array.ndim not in (2, 3) or array.size == 0:
        raise InputError(
            f"The array is shaped {array.shape}. A map is (row, column), and a stack (map, row, "
            "column)."
        )
    return array


def read_stack(path: Path) -> np.ndarray:
    array = read_array(path)
    return array.reshape(-1, *array.shape[-2:])


def _check_shape(shape: tuple[int, ...]) -> None:
    rows, columns = shape[-2:]
    if max(rows, columns) > MAX_SIDE:
        raise InputError(f"The map is {rows} x {columns}. The most is {MAX_SIDE} on a side.")
    if min(rows, columns) < _MIN_SIDE or max(rows, columns) > _MAX_ASPECT * min(rows, columns):
        stacked = (
            f" It was read as {shape[0]} such maps; a stack must be (map, row, column)."
            if shape[:-2] > (1,)
            else ""
        )
        raise InputError(
            f"A shape of {rows} x {columns} does not look like a map, which has at least "
            f"{_MIN_SIDE} rows "
            f"and columns, and no side over {_MAX_ASPECT} times the other.{stacked}"
        )


def _read_image(path: Path) -> Contents:
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as opened:
            _check_shape(opened.size[::-1])
            image = ImageOps.exif_transpose(opened)
    except Image.DecompressionBombError as error:
        raise InputError(
            f"The image is too large. The most is {MAX_SIDE} pixels on a side."
        ) from error
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError("This is not a complete PNG or JPEG image.") from error
    if image.mode.startswith("I"):
        return Contents(np.asarray(image)[None], white=65535)
    notes, image = [], image.convert("RGBA")
    if image.getchannel("A").getextrema()[0] != 255:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image)
        notes.append("Transparent parts count as black.")
    if len({image.getchannel(channel).tobytes() for channel in "RGB"}) > 1:
        notes.append(
            "Colours were turned into brightness. A colour-mapped figure does not give its values "
            "back."
        )
    return Contents(np.asarray(image.convert("L"))[None], white=255, notes=tuple(notes))


def _read_table(path: Path) -> Contents:
    values, notes = read_table(path)
    return Contents(values[None], notes=tuple(notes))


READERS: dict[str, Callable[[Path], Contents]] = {
    ".npy": lambda path: Contents(read_stack(path)),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), _read_image),
    **dict.fromkeys((".csv", ".tsv", ".txt"), _read_table),
}


def read_maps(path: Path, name: str) -> Contents:
    """`name` is what the user calls the file. Its ending decides the format."""
    if (reader := READERS.get(Path(name).suffix.lower())) is None:
        raise InputError(
            f"{name} is not a kind of file that holds a map. Use {', '.join(READERS)}."
        )
    if path.stat().st_size == 0:
        raise InputError(f"{name} is empty.")
    contents = reader(path)
    _check_shape(contents.maps.shape)
    return contents
