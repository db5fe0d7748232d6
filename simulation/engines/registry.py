"""The engines by name. Nothing heavy is imported until one is created."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from simulation.cluster.setting import configured
from simulation.compute import chosen_compute
from simulation.errors import InputError
from simulation.mozaik import installation
from simulation.prosthesis.opsins import CHRIMSON_R
from simulation.spec import SetupSpec

if TYPE_CHECKING:
    from simulation.engines.base import Engine
    from simulation.setups import Setup

DEFAULT_ENGINE = chosen_compute().engine
ONLY_FLASHES = "Mozaik takes only one pattern under its setup's flash. Check other light in NEST."


@dataclass(frozen=True)
class EngineKind:
    path: str
    description: str
    #: Whether a trial takes minutes rather than a moment.
    slow: bool = False
    #: Whether it takes any light, and not only a flash.
    plays_films: bool = True
    #: What it cannot represent of a setup, or "".
    misfit: Callable[[SetupSpec], str] = lambda _: ""
    #: Why this machine cannot run it, or "".
    obstacle: Callable[[], str] = str
    #: Whether pages should offer it, given no obstacle.
    proven: Callable[[], bool] = lambda: True

    def require(self, spec: SetupSpec, *, is_flash: bool = True) -> None:
        if misfit := self.misfit(spec):
            raise InputError(misfit)
        if not (is_flash or self.plays_films):
            raise InputError(ONLY_FLASHES)

    def create(self, setup: Setup, **options: int) -> Engine:
        engine: Engine = pkgutil.resolve_name(self.path)(setup, **options)
        return engine


def _nest_obstacle() -> str:
    return "" if find_spec("nest") else "The nest engine needs NEST. Run `make nest`."


def _mozaik_misfit(spec: SetupSpec) -> str:
    lacking = {
        "physical light": spec.is_physical,
        **{f"the opsin {opsin.name}": opsin is not CHRIMSON_R for opsin in spec.opsin_models},
        "uneven expression": not spec.expresses_evenly,
        "a shifted array": any(spec.shift_um),
    }
    named = " or ".join(name for name, is_lacking in lacking.items() if is_lacking)
    return named and f"The mozaik engine cannot take {named}. Check this setup in NEST."


@cache
def _cuda_obstacle() -> str:
    if not find_spec("numba_cuda"):
        return "The cuda engine needs numba-cuda: pip install 'numba-cuda[cu13]'"
    from numba import cuda

    return "" if cuda.is_available() else "The cuda engine needs an NVIDIA GPU, and none was found."


ENGINES = {
    "native": EngineKind("simulation.engines.native:NativeEngine", "Our engine, on all cores"),
    "cuda": EngineKind(
        "simulation.engines.cuda:CudaEngine",
        "Our engine, on a GPU",
        obstacle=_cuda_obstacle,
    ),
    "nest": EngineKind(
        "simulation.engines.nest:NestEngine",
        "The same cortex in NEST, as an independent check",
        slow=True,
        obstacle=_nest_obstacle,
    ),
    "mozaik": EngineKind(
        "simulation.mozaik.engine:MozaikEngine",
        "The same cortex in the lab's own Mozaik",
        slow=True,
        plays_films=False,
        misfit=_mozaik_misfit,
        obstacle=installation.obstacle,
        proven=installation.is_known_to_work,
    ),
}


def is_on_cluster(name: str, *, in_bulk: bool = False) -> bool:
    """What someone is waiting to see stays on this machine, if it is quick."""
    return bool(configured()) and (ENGINES[name].slow or (in_bulk and name == "native"))


def _obstacle(name: str) -> str:
    """The cluster's workers find their own."""
    return "" if is_on_cluster(name) else ENGINES[name].obstacle()


def available_engines() -> dict[str, EngineKind]:
    """The default comes first."""
    names = sorted(ENGINES, key=lambda name: name != DEFAULT_ENGINE)
    return {name: ENGINES[name] for name in names if not _obstacle(name) and ENGINES[name].proven()}


def find_engine(name: str) -> EngineKind:
    if name not in ENGINES:
        raise InputError(
            f"There is no engine named {name!r}. Choose from: {', '.join(available_engines())}."
        )
    if obstacle := _obstacle(name):
        raise InputError(obstacle)
    return ENGINES[name]
