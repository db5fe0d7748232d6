"""One dataset on `small`: on local threads, on Dask with the same cores, and losing a worker."""

import argparse
import os
import time
import uuid
from pathlib import Path

from benchmarks.common import print_table, same_chunks
from benchmarks.dask_cluster import dask_cluster
from benchmarks.site import optoscribe, start, wait_for
from learning.datasets import CHUNK, chunk_paths
from simulation.cluster.setting import VARIABLE
from simulation.parallel import core_count

_SMALL = ("--setup", "small")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--pairs", type=int, default=384)
    options, run = parser.parse_args(), uuid.uuid4().hex[:6]
    home, recipe = options.home.resolve(), (*_SMALL, "--patterns", options.pairs)

    def folder(name: str) -> Path | None:
        return next(home.glob(f"setups/*/datasets/{run}-{name}"), None)

    def timed(name: str) -> float:
        started = time.perf_counter()
        optoscribe(home, "dataset", f"{run}-{name}", *recipe)
        return time.perf_counter() - started

    optoscribe(home, "dataset", f"{run}-warm", *_SMALL, "--patterns", 2)
    seconds = {"local": timed("local")}
    with dask_cluster(core_count()) as cluster:
        os.environ[VARIABLE] = cluster.address
        started = time.perf_counter()
        optoscribe(home, "dataset", f"{run}-first", *_SMALL, "--patterns", 8 * core_count())
        first_s = time.perf_counter() - started
        print(f"Fresh workers' first {8 * core_count()} pairs took {first_s:.1f} s.\n")
        seconds["dask"] = timed("dask")
        started, making = time.perf_counter(), start(home, "dataset", f"{run}-killed", *recipe)
        most = wait_for(lambda: folder("killed"))
        wait_for(lambda: len(chunk_paths(most)) * CHUNK > 0.8 * options.pairs, 3600)
        cluster.workers[0].kill()
        assert making.wait() == 0
        seconds["killed"] = time.perf_counter() - started
    print_table(
        [f"{options.pairs} pairs", "Seconds", "Over local", "Equal to local"],
        [
            [
                name,
                f"{own:.1f}",
                f"{own / seconds['local']:.3f}",
                same_chunks(folder(name), folder("local")),
            ]
            for name, own in seconds.items()
        ],
    )


if __name__ == "__main__":
    main()
