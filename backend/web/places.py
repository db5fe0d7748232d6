"""The few places where a request may do heavy work.

A request waits for one, and works in it, without a database connection. A member holds one place
of a sort at a time, so a crowd of one person's requests delays nobody else's by more than one.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponse
from rest_framework.exceptions import APIException, Throttled

#: In a request's ASGI scope, an event that is set once its sender has gone.
GONE = "optoscribe.gone"
PLACES, MOST_WAITING = 2, 100
_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)
_is_placed = ContextVar("is_placed", default=False)


class AbandonedError(APIException):
    status_code, default_detail = 409, "Its sender has gone, so nothing was stored."


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    def remember(request: HttpRequest) -> HttpResponse:
        token = _request.set(request)
        try:
            return get_response(request)
        finally:
            _request.reset(token)

    return remember


def release_connection() -> None:
    """A request opens another when it next needs one."""
    if _request.get() and not connection.in_atomic_block:
        connection.close()


def _require_sender(request: Any) -> None:
    if (gone := getattr(request, "scope", {}).get(GONE)) and gone.is_set():
        raise AbandonedError


class _Places:
    def __init__(self) -> None:
        self._free, self._guard = threading.Semaphore(PLACES), threading.Lock()
        self._turns: dict[object, threading.Lock] = defaultdict(threading.Lock)
        self._asking = Counter[object]()

    @contextmanager
    def _taken(self, member: object) -> Iterator[None]:
        with self._guard:
            if self._asking[member] >= MOST_WAITING:
                raise Throttled(5, f"You have {MOST_WAITING} requests waiting already.")
            self._asking[member] += 1
            turn = self._turns[member]
        try:
            with turn, self._free:
                token = _is_placed.set(True)
                try:
                    yield
                finally:
                    _is_placed.reset(token)
        finally:
            with self._guard:
                self._asking[member] -= 1

    @contextmanager
    def __call__(self) -> Iterator[None]:
        """Workers and commands do one thing at a time, and need no place."""
        request = _request.get()
        member = request and request.user.pk
        release_connection()
        if request is None or _is_placed.get():
            yield
            return
        with self._taken(member):
            _require_sender(request)
            yield
        _require_sender(request)


#: Simulating, decoding and predicting.
computing = _Places()
#: Reading one upload, or making one download.
reading = _Places()
#: Storing a dataset, a recording, a decoder or a bundle, which can take minutes.
importing = _Places()
