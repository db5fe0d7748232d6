"""Every kind of decoder, and opening a file of any of them. Each is imported on first use."""

import pkgutil
from pathlib import Path

import numpy as np

from decoder.base import Decoder
from learning import files
from simulation.errors import DamagedError, InputError
from simulation.setups import Setup

KINDS = {
    "optimised": "decoder.optimised:Optimised",
    "instant": "decoder.instant:Instant",
    "proportional": "decoder.proportional:Proportional",
    "linear": "decoder.thesis.decoders:Linear",
    "mlp": "decoder.thesis.decoders:Mlp",
    "cnn-v1": "decoder.thesis.decoders:CnnV1",
    "cnn-v2": "decoder.thesis.decoders:CnnV2",
}


def open_decoder(path: Path, setup: Setup) -> Decoder:
    header, weights = files.read(path)
    if (kind := header.kind) not in KINDS:
        raise InputError(f"This release knows no decoder of the kind {kind[:40]!r}.")
    decoder: Decoder = pkgutil.resolve_name(KINDS[kind]).from_file(header, weights, setup)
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
