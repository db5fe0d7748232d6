"""Files that wait on the server while their member settles how they are to be read."""

import json
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.move import file_move_safe

from backend.errors import ConflictError
from readers.contents import NamedFile
from simulation import storage

#: For each member. One more pushes out the one that was used longest ago.
MOST_HELD = 4
KEY = r"[0-9a-f]{1,32}"
_NAMES = "names.json"


def _folder(user: User, key: str) -> Path:
    """It lies where `disk.clear_incoming` will find it, if it is left."""
    assert re.fullmatch(KEY, key)
    return Path(settings.INCOMING, f"held-{user.pk}-{key}")


def hold(user: User, files: Sequence[NamedFile]) -> str:
    with suppress(FileNotFoundError):
        earlier = sorted(
            settings.INCOMING.glob(f"held-{user.pk}-*"), key=lambda p: p.stat().st_mtime
        )
        for folder in earlier[: 1 - MOST_HELD]:
            storage.remove(folder)
    (folder := _folder(user, key := secrets.token_hex(16))).mkdir()
    for number, file in enumerate(files):
        file_move_safe(str(file.path), str(folder / str(number)))
    (folder / _NAMES).write_text(json.dumps([file.name for file in files]))
    return key


def held_files(user: User, key: str) -> list[NamedFile]:
    try:
        names = json.loads(((folder := _folder(user, key)) / _NAMES).read_text())
    except FileNotFoundError:
        raise ConflictError("That upload is no longer held. Send its file again.") from None
    folder.touch()
    return [NamedFile(folder / str(number), name) for number, name in enumerate(names)]


def release(user: User, key: str) -> None:
    storage.remove(_folder(user, key))
