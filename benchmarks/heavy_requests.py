"""What one member's heaviest requests cost the server and another member, on `small`.

With DATABASE_URL set, it runs on PostgreSQL.
"""

import argparse
import io
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path

import httpx
import numpy as np
import psutil
from PIL import Image

from benchmarks.common import median_ms, print_table
from benchmarks.site import Site, optoscribe, wait_for
from simulation import storage

_PAGES = ("/", "/gallery/", "/decoders/", "/healthz")
Request = Callable[[], httpx.Response]


def _png(side: int) -> bytes:
    Image.radial_gradient("L").resize((side, side)).save(file := io.BytesIO(), "png")
    return file.getvalue()


def _cost(site: Site, other: httpx.Client, requests: list[Request]) -> list[str]:
    server, pages, waits_ms = psutil.Process(site.process.pid), cycle(_PAGES), []
    wait_for(lambda: server.cpu_percent(2) < 5)
    before = peak = server.memory_info().rss
    started = time.perf_counter()

    def browse() -> None:
        while not all(answer.done() for answer in answers):
            waits_ms.append(median_ms(lambda p: other.get(p).raise_for_status(), [next(pages)]))
            time.sleep(0.1)

    with ThreadPoolExecutor(len(requests) + 1) as pool:
        answers = [*map(pool.submit, requests)]
        browsing = pool.submit(browse)
        while not browsing.done():
            peak = max(peak, server.memory_info().rss)
            time.sleep(0.002)
    browsing.result()
    for answer in answers:
        answer.result().raise_for_status()
    return [
        f"{time.perf_counter() - started:.1f} s",
        f"{(peak - before) / 1e6:.0f} MB",
        f"{np.median(waits_ms):.0f} ms, {max(waits_ms):.0f} ms",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    optoscribe(home := parser.parse_args().home.resolve(), "prepare", "--setup", "small")
    with Site(home, "small") as site:
        large, spec = _png(8000), site.open_setup().spec
        crowd = [partial(site.client_for(f"member-{n}").post, "targets/") for n in range(3)]
        maps_hz = np.random.default_rng(0).uniform(0, 30, (200, *spec.grid.shape)).round(2)
        body = {"setup": "small", "decoder": "instant", "targets_hz": maps_hz.tolist()}
        form = {"data": {"setup": "small"}, "files": {"file": ("large.png", large)}}
        work: dict[str, list[Request]] = {
            "Three PNGs of 8,000², from three members": [partial(send, **form) for send in crowd],
            "16 `seen` uploads": [partial(site.upload, "seen.png", _png(256), kind="seen")] * 16,
            "200 maps in JSON, to `instant`": [partial(site.api.post, "decode/", json=body)],
        }
        with httpx.Client(base_url=site.url, cookies=site.login_of("member-0")) as other:
            rows = [[name, *_cost(site, other, requests)] for name, requests in work.items()]
        print_table(["At once", "Time", "Memory added", "Another's page: median, worst"], rows)
        files = list(site.home.glob("cortices/*/*.npy"))
    checking_ms = median_ms(lambda _: [*map(storage.file_checksum, files)], range(3))
    reading_ms = median_ms(lambda _: [len(path.read_bytes()) for path in files], range(3))
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(
        f"{megabytes:.0f} MB of cortex: checked in {checking_ms:.0f} ms, read in {reading_ms:.0f}"
    )


if __name__ == "__main__":
    main()
