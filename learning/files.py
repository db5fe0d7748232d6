"""A network's file: weights in safetensors, and JSON that says what they are."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from learning import tensor_files
from simulation import storage
from simulation.errors import InputError

#: Stands for the fingerprint, in a decoder trained on pairs that have no setup behind them.
NO_SETUP = ""
_MOST_CHARACTERS = 100_000
_NOT_OURS = "This is not a complete decoder file from Optoscribe."


class Contents(NamedTuple):
    settings: dict[str, Any]
    weights: dict[str, np.ndarray]


class Header(NamedTuple):
    kind: str
    setup: str
    settings: dict[str, Any]
    record: dict[str, Any]
    #: Of the format. It is 0 for release 0.1.0, whose files say 1 but have no record.
    version: int

    @property
    def is_transfer(self) -> bool:
        return self.setup == NO_SETUP


def write(path: Path, kind: str, setup: str, contents: Contents, record: dict[str, Any]) -> None:
    metadata = {
        "format_version": str(storage.FORMAT_VERSION),
        "kind": kind,
        "setup": setup,
        "settings": json.dumps(contents.settings),
        "record": json.dumps(record),
    }
    tensor_files.save(path, contents.weights, metadata)


def _object(text: str) -> dict[str, Any]:
    """It is shown with every setup, so it must be short, and fit to send as JSON again."""
    if len(text) > _MOST_CHARACTERS:
        raise ValueError("too long")
    value = dict(json.loads(text))
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    return value


def _header(metadata: dict[str, str], path: Path) -> Header:
    try:
        version = int(metadata["format_version"])
        header = Header(
            metadata["kind"],
            metadata["setup"],
            _object(metadata["settings"]),
            _object(metadata.get("record", "{}")),
            version if "record" in metadata else 0,
        )
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(_NOT_OURS) from error
    storage.check_version(version, path)
    return header


def read_header(path: Path) -> Header:
    """A quick look at a file that someone brought. Only `read` notices damage."""
    try:
        with safe_open(path, "numpy") as file:
            return _header(file.metadata(), path)
    except SafetensorError as error:
        raise InputError(_NOT_OURS) from error


def read(path: Path) -> tuple[Header, dict[str, np.ndarray]]:
    weights, metadata = tensor_files.load(path)
    return _header(metadata, path), weights


def group(weights: dict[str, np.ndarray], name: str) -> dict[str, np.ndarray]:
    """The arrays stored as `name/...`."""
    prefix = f"{name}/"
    return {
        key.removeprefix(prefix): array for key, array in weights.items() if key.startswith(prefix)
    }
