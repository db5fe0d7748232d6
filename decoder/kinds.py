"""Every kind of decoder, and opening a file of any of them. Each is imported on first use."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from decoder.base import Decoder
from decoder.presets import PRESETS
from decoder.schedule import FULL, STARTER, Level
from learning import files
from learning.settings import Settings
from simulation.errors import DamagedError, InputError
from simulation.setups import Setup

if TYPE_CHECKING:
    from decoder.fitting import Course, Fitted

#: It is given a course, the setup if the kind needs its cells, and the partner if there is one.
type Fit = Callable[[Course, Any, Any], Fitted]


@dataclass(frozen=True)
class Kind:
    """All that the site, the API and the commands know of a kind of decoder."""

    name: str
    #: Its subclass of `Decoder`, as "module:Class".
    source: str
    #: How a member trains one, starting from its preset. None, if members cannot.
    fit: Fit | None = None
    #: Whether every setup's preparation fits one.
    prepared: bool = False
    #: Whether it learns a setup's own cells, which an imported dataset lacks.
    needs_cells: bool = True
    #: The prepared kind that it learns through, or starts from.
    partner: str = ""
    #: Whether its training waits for that partner, or does without.
    needs_partner: bool = False

    @property
    def preset(self) -> Settings:
        return PRESETS[self.name]

    def name_at(self, level: Level) -> str:
        """What a preparation calls the one that it fits at that level."""
        return f"{self.name}-{level.name}"

    @property
    def prepared_names(self) -> tuple[str, ...]:
        """The names under which a preparation may store one, from worst to best."""
        return self.name, self.name_at(STARTER), self.name_at(FULL)


def _of_thesis(name: str, class_name: str) -> Kind:
    source = f"decoder.thesis.decoders:{class_name}"
    return Kind(name, source, lambda course, *_: course.thesis(name), needs_cells=False)


PROPORTIONAL = Kind("proportional", "decoder.proportional:Proportional", prepared=True)
ANTOLIK = Kind("antolik", "decoder.antolik:Antolik", prepared=True)
OPTIMISED = Kind(
    "optimised",
    "decoder.optimised:Optimised",
    lambda course, setup, partner: course.optimised(setup, warm_start=partner),
    prepared=True,
    partner="instant",
)
INSTANT = Kind(
    "instant",
    "decoder.instant:Instant",
    lambda course, _, partner: course.instant(partner),
    prepared=True,
    partner=OPTIMISED.name,
    needs_partner=True,
)
#: The prepared ones are in the order in which they are fitted.
KINDS = {
    kind.name: kind
    for kind in (
        PROPORTIONAL,
        ANTOLIK,
        OPTIMISED,
        INSTANT,
        _of_thesis("linear", "Linear"),
        _of_thesis("mlp", "Mlp"),
        _of_thesis("cnn-v1", "CnnV1"),
        _of_thesis("cnn-v2", "CnnV2"),
    )
}
PREPARED = {name: kind for name, kind in KINDS.items() if kind.prepared}
TRAINABLE = {name: kind for name, kind in KINDS.items() if kind.fit}
DEFAULT_KIND = OPTIMISED.name


def open_decoder(path: Path, setup: Setup) -> Decoder:
    header, weights = files.read(path)
    if (kind := header.kind) not in KINDS:
        raise InputError(f"This release knows no decoder of the kind {kind[:40]!r}.")
    decoder: Decoder = pkgutil.resolve_name(KINDS[kind].source).from_file(header, weights, setup)
    return decoder


def open_foreign(path: Path, setup: Setup) -> Decoder:
    """Open a file that someone brought, and see that it decodes."""
    try:
        decoder = open_decoder(path, setup)
        pattern = decoder.decode(np.full(setup.spec.grid.shape, 10.0))
    except DamagedError as error:
        raise InputError("This file is damaged. Download the decoder again.") from error
    except InputError:
        raise
    except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError("This decoder's weights and settings do not fit together.") from error
    if not np.isfinite(pattern).all():
        raise InputError("This decoder's weights are damaged: its patterns are not numbers.")
    return decoder
