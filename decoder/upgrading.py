"""Bringing a decoder of an earlier release to today's layout. It then decodes as it did."""

from collections.abc import Callable
from pathlib import Path

from learning import files, tensor_files
from learning.tensor_files import Arrays
from simulation.setups import Setup

#: From this version of the format on, a file has every weight of its decoder.
_COMPLETE_VERSION = 2
#: Of each kind, the parts that came with light on the interneurons. They start at nothing.
_FOR_INTERNEURONS = {
    "optimised": ("inhibition.", "warm_start.interneurons."),
    "instant": ("interneurons.",),
}


def _untrained(kind: str, setup: Setup) -> Arrays:
    from decoder.forward import ForwardModel
    from decoder.instant import Instant
    from decoder.optimised import Optimised
    from decoder.unet import UNet
    from learning.weights import seeded

    instant = Instant(setup, seeded(lambda: UNet(setup), 0))
    if kind == instant.kind:
        return instant.contents().weights
    return Optimised(setup, seeded(lambda: ForwardModel(setup), 0), instant).contents().weights


def upgraded(header: files.Header, weights: Arrays, setup: Callable[[], Setup]) -> Arrays:
    """With the whole parts that its release did not have. Whatever else it lacks stays lacking.

    `setup` gives the file's own, and is called only if it is needed.
    """

    def has(prefix: str) -> bool:
        return any(name.startswith(prefix) for name in weights)

    if header.version >= _COMPLETE_VERSION or header.kind not in _FOR_INTERNEURONS:
        return weights
    parts = [*_FOR_INTERNEURONS[header.kind]] if len((own := setup()).lit_interneurons) else []
    if header.version == 0:  # its noise was the power law that this part starts as
        parts.append("column_noise.")
    if not has("warm_start."):
        parts = [part for part in parts if not part.startswith("warm_start.")]
    lacking = tuple(part for part in parts if not has(part))
    if not lacking or own.fingerprint != header.setup:
        return weights
    untrained = _untrained(header.kind, own)
    return weights | {name: untrained[name] for name in untrained if name.startswith(lacking)}


def upgrade_file(path: Path, setup: Callable[[], Setup]) -> None:
    """Rewrite any stored file of weights, if it is behind. It can be repeated."""
    weights, metadata = tensor_files.load(path)
    if "kind" in metadata and (header := files.read_header(path)).version < _COMPLETE_VERSION:
        contents = files.Contents(header.settings, upgraded(header, weights, setup))
        files.write(path, header.kind, header.setup, contents, header.record)
    else:
        tensor_files.seal(path)
