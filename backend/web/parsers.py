"""Reading the bodies of requests, within bounds."""

import json
from typing import IO, Any

from rest_framework import parsers

from backend.web import places
from simulation.errors import InputError

_MOST_CONTAINERS = 100_000


class Uploads(parsers.MultiPartParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        places.release_connection()  # it copies each file, which may take minutes
        return super().parse(*args, **kwargs)


class LargeJson(parsers.BaseParser):
    """It leaves the body unread, for its view to call `read_json` on once it has a place."""

    media_type = "application/json"

    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> Any:
        return {"unread": stream}


def read_json(data: Any) -> Any:
    if "unread" not in data:
        return data
    body = data["unread"].read()
    # Each of these takes twenty times its length in memory.
    if sum(map(body.count, (b"[", b"{", b'"'))) > _MOST_CONTAINERS:
        raise InputError("The JSON holds too many lists and strings to be a set of maps.")
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON: {error}") from error
