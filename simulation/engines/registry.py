"""The engines by name. Nothing heavy is imported until one is created."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from simulation.errors import InputError

if TYPE_CHECKING:
    from simulation.engines.base import Engine
    from simulation.setups import Setup

DEFAULT_ENGINE = "native"


@dataclass(frozen=True)
class EngineKind:
    path: str
    description: str
    #: Whether a trial takes minutes rather than a moment.
    slow: bool = False
    #: Why this machine cannot run it, or "".
    obstacle: Callable[[], str] = str

    def create(self, setup: "Setup") -> "Engine":
        engine: Engine = pkgutil.resolve_name(self.path)(setup)
        return engine


ENGINES = {
    "native": EngineKind("simulation.engines.native:NativeEngine", "our engine, on all cores"),
}


def available_engines() -> dict[str, EngineKind]:
    return {name: kind for name, kind in ENGINES.items() if not kind.obstacle()}


def find_engine(name: str) -> EngineKind:
    if name not in ENGINES:
        raise InputError(
            f"There is no engine named {name!r}. Choose from: {', '.join(available_engines())}."
        )
    if obstacle := ENGINES[name].obstacle():
        raise InputError(obstacle)
    return ENGINES[name]
