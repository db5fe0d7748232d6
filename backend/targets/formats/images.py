"""PNG, JPEG and WebP, as they are displayed."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from backend.targets.formats.contents import MAX_SIDE, Array
from simulation.errors import InputError
from simulation.maps import bands

#: For each value of the Orientation tag: whether to swap rows and columns, then each one's step.
TURNS = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1)}
TURNS |= {7: (1, -1, -1), 8: (1, -1, 1)}
_TRANSPARENT = "Transparent parts count as black."
_COLOURED = (
    "Colours were turned into brightness. A colour-mapped figure does not give its values back."
)


def check_pixels(rows: int, columns: int) -> None:
    if max(rows, columns) > MAX_SIDE:
        raise InputError(f"The map is {rows} x {columns}. The most is {MAX_SIDE} on a side.")


def _brightness(image: Image.Image) -> Array:
    """A band of rows at a time, so that the image is never copied whole."""
    is_deep, notes = image.mode.startswith("I"), dict[str, None]()
    pixels = np.empty(image.size[::-1], np.uint16 if is_deep else np.uint8)
    for rows in bands(pixels):
        band = image.crop((0, rows.start, image.width, min(rows.stop, image.height)))
        if not is_deep:
            band = band.convert("RGBA")
            if band.getchannel("A").getextrema()[0] != 255:
                band = Image.alpha_composite(Image.new("RGBA", band.size, "black"), band)
                notes[_TRANSPARENT] = None
            if len({band.getchannel(channel).tobytes() for channel in "RGB"}) > 1:
                notes[_COLOURED] = None
            band = band.convert("L")
        pixels[rows] = np.asarray(band)
    swap, down, across = TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1), (0, 1, 1))
    shown = (pixels.T if swap else pixels)[::down, ::across]
    white = 65535 if is_deep else 255
    return Array("", shown.shape, shown.dtype, lambda: shown, white=white, notes=tuple(notes))


def read_image(path: Path) -> list[Array]:
    try:
        with Image.open(path, formats=("PNG", "JPEG", "WEBP")) as opened:
            check_pixels(*opened.size[::-1])
            return [_brightness(opened)]
    except Image.DecompressionBombError as error:
        raise InputError(
            f"The image is too large. The most is {MAX_SIDE} pixels on a side."
        ) from error
