"""The one setting that names a cluster. It imports nothing heavy."""

import os
from importlib.util import find_spec
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from simulation.errors import InputError

VARIABLE = "OPTOSCRIBE_CLUSTER"
#: The classes of dask-jobqueue.
BATCH_SYSTEMS = {"slurm": "SLURMCluster", "pbs": "PBSCluster"}


class Cluster(NamedTuple):
    #: A scheduler's address, or the name of a batch system.
    where: str
    #: Of a batch system: `jobs`, and the arguments of its class.
    options: dict[str, Any]


def configured() -> Cluster | None:
    if not (text := os.environ.get(VARIABLE, "").strip()):
        return None
    if not find_spec("dask_jobqueue"):
        raise InputError(f"{VARIABLE} needs Dask: install Optoscribe with its `cluster` extra.")
    if text.startswith(("tcp://", "tls://")):
        return Cluster(text, {})
    system, _, query = text.partition("?")
    options = {name: int(value) if value.isdigit() else value for name, value in parse_qsl(query)}
    counts = options.get("jobs"), options.get("cores")
    is_sized = all(isinstance(count, int) and count for count in counts) and "memory" in options
    if system.lower() not in BATCH_SYSTEMS or not is_sized:
        raise InputError(
            f"{VARIABLE} is a scheduler's address, such as tls://head:8786, or slurm or pbs with "
            f"the size of its jobs, such as slurm?jobs=20&cores=8&memory=16GB. It is {text!r}."
        )
    return Cluster(system.lower(), options)
