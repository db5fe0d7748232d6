"""PNG and JPEG, as they are displayed."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from backend.targets.formats.contents import MAX_SIDE, Array
from simulation.errors import InputError


def check_pixels(rows: int, columns: int) -> None:
    if max(rows, columns) > MAX_SIDE:
        raise InputError(f"The map is {rows} x {columns}. The most is {MAX_SIDE} on a side.")


def _brightness(image: Image.Image) -> Array:
    notes, white = [], 65535
    if not image.mode.startswith("I"):
        image, white = image.convert("RGBA"), 255
        if image.getchannel("A").getextrema()[0] != 255:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image)
            notes.append("Transparent parts count as black.")
        if len({image.getchannel(channel).tobytes() for channel in "RGB"}) > 1:
            notes.append(
                "Colours were turned into brightness. A colour-mapped figure does not give its "
                "values back."
            )
        image = image.convert("L")
    pixels = np.asarray(image)
    return Array("", pixels.shape, pixels.dtype, lambda: pixels, white=white, notes=tuple(notes))


def read_image(path: Path) -> list[Array]:
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as opened:
            check_pixels(*opened.size[::-1])
            return [_brightness(ImageOps.exif_transpose(opened))]
    except Image.DecompressionBombError as error:
        raise InputError(
            f"The image is too large. The most is {MAX_SIDE} pixels on a side."
        ) from error
