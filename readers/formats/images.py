"""PNG, JPEG and WebP, as they are displayed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from readers.contents import MAX_SIDE, StoredArray, check_pixels
from simulation.errors import InputError
from simulation.maps import bands

#: For each value of the Orientation tag: whether to swap rows and columns, then each one's step.
TURNS = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1)}
TURNS |= {7: (1, -1, -1), 8: (1, -1, 1)}
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
COLOURED = (
    "Colours were turned into brightness. A colour-mapped figure does not give its values back."
)
_TRANSPARENT = "Transparent parts count as black."


def _is_deep_colour(image: Any) -> bool:
    """Pillow would keep only 8 of its bits."""
    return image.format == "PNG" and image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B")


def _bands(image: Image.Image, path: Path, rows: Iterator[slice]) -> Iterator[np.ndarray]:
    """Shaped (row, column, sample), a few rows at a time, so that it is never copied whole."""
    if _is_deep_colour(image):
        from imagecodecs import png_decode

        yield from map(png_decode(path.read_bytes()).__getitem__, rows)
        return
    for own in rows:
        band = image.crop((0, own.start, image.width, min(own.stop, image.height)))
        is_grey = image.mode.startswith("I") or (
            image.mode == "L" and not image.has_transparency_data
        )
        yield np.asarray(band)[..., None] if is_grey else np.asarray(band.convert("RGBA"))


def _arrays(image: Image.Image, path: Path) -> list[StoredArray]:
    is_deep, notes = image.mode.startswith("I") or _is_deep_colour(image), dict[str, None]()
    pixels = np.empty(image.size[::-1], np.uint16 if is_deep else np.uint8)
    white, opacity = 65535 if is_deep else 255, np.zeros(pixels.shape, pixels.dtype)
    for rows, band in zip(bands(pixels), _bands(image, path, bands(pixels)), strict=True):
        grey = band[..., 0]
        if band.shape[-1] > 2 and ((grey != band[..., 1]) | (grey != band[..., 2])).any():
            grey, notes[COLOURED] = band[..., :3] @ LUMA, None
        if band.shape[-1] % 2 == 0:
            opacity[rows] = band[..., -1]
            if (band[..., -1] != white).any():
                grey, notes[_TRANSPARENT] = grey * (band[..., -1] / np.float32(white)), None
        pixels[rows] = grey.round()
    if (frames := getattr(image, "n_frames", 1)) > 1 and image.format != "MPO":
        raise InputError(f"The picture is a film of {frames} frames. Save one, or a TIFF stack.")
    swap, down, across = TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1), (0, 1, 1))

    def array(name: str, values: np.ndarray, *said: str) -> StoredArray:
        shown = (values.T if swap else values)[::down, ::across]
        return StoredArray(name, shown.shape, shown.dtype, lambda: shown, white=white, notes=said)

    if _TRANSPARENT in notes and not pixels.any() and opacity.any():  # only its opacity shows it
        return [array("its black shape, as bright", opacity), array("as on white", white - opacity)]
    return [array("", pixels, *notes)]


def read_image(path: Path) -> list[StoredArray]:
    try:
        with Image.open(path, formats=("PNG", "JPEG", "WEBP")) as opened:
            check_pixels(*opened.size[::-1])
            return _arrays(opened, path)
    except Image.DecompressionBombError as error:
        raise InputError(
            f"The image is too large. The most is {MAX_SIDE} pixels on a side."
        ) from error
