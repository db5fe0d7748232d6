"""Arrays as JSON, downloads and thumbnails."""

import asyncio
import io
import tempfile
from collections.abc import AsyncIterator
from functools import cache
from typing import IO, Any

import numpy as np
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from PIL import Image, ImageColor
from plotly.colors import sequential

from simulation.maps import Grid

BINARY = "application/octet-stream"
_IN_MEMORY_BYTES = 8 * 2**20
Download = HttpResponse | StreamingHttpResponse
#: The colours of rates, from none to the most. The pages' plots are given the same list.
RATE_COLOURS: list[str] = sequential.Inferno


def as_rows(array: np.ndarray, decimals: int = 3) -> Any:
    return array.astype(float).round(decimals).tolist()


def map_fields(rates_hz: np.ndarray, grid: Grid) -> dict[str, Any]:
    return {"rates_hz": as_rows(rates_hz), "blurred_hz": as_rows(grid.blur(rates_hz), 2)}


def target_fields(rates_hz: np.ndarray, region: np.ndarray | None, grid: Grid) -> dict[str, Any]:
    return {
        "rates_hz": as_rows(rates_hz),
        "blurred_hz": as_rows(grid.blur_within(rates_hz, region), 2),
        "region": None if region is None else region.astype(int).tolist(),
    }


def download(content: bytes, name: str, content_type: str = BINARY) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type=content_type, headers=headers)


def file_download(file: IO[bytes], name: str) -> StreamingHttpResponse:
    """It closes the file. Under ASGI, Django's `FileResponse` would read it all into memory."""

    async def blocks() -> AsyncIterator[bytes]:
        with file:
            file.seek(0)
            while block := await asyncio.to_thread(file.read, 2**20):
                yield block

    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Content-Length": file.seek(0, io.SEEK_END),
    }
    return StreamingHttpResponse(blocks(), content_type=BINARY, headers=headers)


def array_download(arrays: np.ndarray | dict[str, np.ndarray], stem: str) -> Download:
    """A large one waits on the disk, however slowly it is fetched."""
    file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
    if isinstance(arrays, dict):
        np.savez(file, allow_pickle=False, **arrays)
    else:
        np.save(file, arrays)
    name = f"{stem}.{'npz' if isinstance(arrays, dict) else 'npy'}"
    if file.tell() > _IN_MEMORY_BYTES:
        return file_download(file, name)
    with file:
        file.seek(0)
        return download(file.read(), name)


@cache
def _palette() -> np.ndarray:
    stops = np.array([ImageColor.getrgb(colour) for colour in RATE_COLOURS])
    places = np.linspace(0, len(stops) - 1, 256)
    return np.stack([np.interp(places, np.arange(len(stops)), c) for c in stops.T], 1).astype(
        np.uint8
    )


def paint_rates(maps_hz: list[np.ndarray]) -> list[np.ndarray]:
    """Colour maps on one scale, which a few outlying bins do not stretch."""
    top_hz = max(float(np.percentile(maps_hz, 99)), 1.0)
    return [
        _palette()[(np.minimum(rates_hz / top_hz, 1) * 255).astype(int)] for rates_hz in maps_hz
    ]


def thumbnail(panels: list[np.ndarray], *, final: bool = True) -> HttpResponse:
    """A PNG of square 8-bit pictures side by side."""
    side, gap = 2 * len(panels[0]), 4
    strip = Image.new("RGBA", (len(panels) * (side + gap) - gap, side))
    for index, panel in enumerate(panels):
        strip.paste(
            Image.fromarray(panel).resize((side, side), Image.Resampling.NEAREST),
            (index * (side + gap), 0),
        )
    buffer = io.BytesIO()
    strip.save(buffer, "png", compress_level=1)
    caching = "private, max-age=600" if final else "private, no-cache"
    return HttpResponse(
        buffer.getvalue(), content_type="image/png", headers={"Cache-Control": caching}
    )
