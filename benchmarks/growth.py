"""What ten times the usual dataset costs, on `tiny`, and the server's memory under a 5 GB upload.

It needs 20 GB of disk for a while.
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.common import print_table
from benchmarks.site import Site, optoscribe, wait_for
from benchmarks.streaming import cost, write_arrays

_USUAL, _UPLOADED_PAIRS = 1000, 50_700


def _upload(site: Site, arrays: list[Path]) -> list[object]:
    def send() -> None:
        with arrays[0].open("rb") as stimuli, arrays[1].open("rb") as activity:
            form = {"data": {"setup": site.setup, "name": "vast"}, "timeout": 3600}
            files = {"stimuli": stimuli, "activity": activity}
            site.api.post("datasets/import/", files=files, **form).raise_for_status()

    server = psutil.Process(site.process.pid)
    wait_for(lambda: server.cpu_percent(2) < 5)  # it has loaded what it preloads
    before = peak = server.memory_info().rss
    started = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send)
        while not sending.done():
            peak = max(peak, server.memory_info().rss)
            time.sleep(0.01)
        sending.result()
    size = sum(path.stat().st_size for path in arrays)
    megabytes = (f"{value / 1e6:.0f} MB" for value in (before, peak - before))
    return [f"{size / 1e9:.1f} GB", f"{time.perf_counter() - started:.0f} s", *megabytes]


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        home, rows = Path(temporary, "home"), []
        optoscribe(home, "dataset", "warm", "--setup", "tiny", "--patterns", 2)
        for pairs in (_USUAL, 10 * _USUAL):
            rows.append(
                [
                    f"{pairs:,}",
                    cost(home, "dataset", f"d{pairs}", "--setup", "tiny", "--patterns", pairs),
                ]
            )
        print_table(["Pairs", "`dataset`"], rows)
        with Site(home, "tiny", "--workers", 0) as site:
            row = _upload(site, write_arrays(Path(temporary), _UPLOADED_PAIRS))
        print_table(["Upload", "Time", "The server, idle", "Its growth at the peak"], [row])


if __name__ == "__main__":
    main()
