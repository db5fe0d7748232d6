"""The decoders behind stored rows, opened once per process, and again if their files change."""

from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

from backend.decoders.models import DecoderRow
from backend.setups.runtime import model, noting_damage, opening
from decoder.base import Decoder
from decoder.kinds import open_decoder
from simulation import storage
from simulation.setups import Setup

if TYPE_CHECKING:
    from decoder.forecast import Forecaster
    from decoder.instant import Instant
    from decoder.optimised import Optimised


@lru_cache(maxsize=8)
def _decoder(opened: Setup, path: Path, _stamp: object) -> Decoder:
    return open_decoder(path, opened)


@lru_cache(maxsize=4)
def _forecaster(opened: Optimised) -> Forecaster:
    from decoder.forecast import Forecaster

    return Forecaster(opened)


def decoder(stored: DecoderRow) -> Decoder:
    opened = model(stored.setup)
    with noting_damage(stored.setup) if stored.is_prepared else nullcontext(), opening:
        return _decoder(opened, stored.path, storage.stamp(stored.path))


def optimised(stored: DecoderRow) -> Optimised:
    return cast("Optimised", decoder(stored))


def instant(stored: DecoderRow | None) -> Instant | None:
    return cast("Instant", decoder(stored)) if stored else None


def forecaster(stored: DecoderRow) -> Forecaster:
    with opening:
        return _forecaster(optimised(stored))
