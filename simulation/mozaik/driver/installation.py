"""Naming what is wrong with an installation, before it fails obscurely."""

import re
import sys
from importlib import import_module

from .channel import RefusalError

#: The first versions under which Mozaik is known to fail, and ones that work.
_TOO_NEW = {"numpy": ((2, 4), "2.2.6"), "param": ((2, 0), "1.5.1")}


def _version(name: str) -> str:
    try:
        return str(getattr(import_module(name), "__version__", "unknown"))
    except Exception as error:
        raise RefusalError(f"{sys.executable} cannot import {name}: {error}.") from error


def check_installation() -> dict[str, str]:
    """Return the versions that matter."""
    versions = {"mozaik": _version("mozaik")}
    if hasattr(sys.modules["mozaik"], "setup_seeds"):
        raise RefusalError(
            "This Mozaik has the newer interface, with setup_seeds, and another opsin. Optoscribe "
            "supports the interface of January 2025."
        )
    for name, (limit, working) in _TOO_NEW.items():
        versions[name] = _version(name)
        if tuple(map(int, re.findall(r"\d+", versions[name])[:2])) >= limit:
            raise RefusalError(f"Mozaik fails under {name} {versions[name]}. {working} works.")
    versions.update({name: _version(name) for name in ("scipy", "nest", "pyNN")})
    for name in ("mpi4py.MPI", "mozaik.controller", "mozaik.experiments.optogenetic"):
        _version(name)
    return versions
