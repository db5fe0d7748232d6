"""One poll of the database per server process, however many sockets wait for changes."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from asgiref.sync import sync_to_async
from django.db import DatabaseError, connection

from backend.jobs.models import Job

_POLL_S = 0.03

logger = logging.getLogger(__name__)


def _revisions(job_ids: set[int]) -> dict[int, int]:
    try:
        return dict(Job.objects.filter(pk__in=job_ids).values_list("pk", "revision"))
    except DatabaseError as error:
        logger.warning("Could not check for changed jobs: %s", error)
        connection.close()
        return {}


class Watcher:
    def __init__(self) -> None:
        self._watched: dict[asyncio.Event, int] = {}
        self._task: asyncio.Task[None] | None = None

    @contextmanager
    def watching(self, job_id: int) -> Iterator[asyncio.Event]:
        """An event that is set whenever the job may have changed."""
        event = asyncio.Event()
        self._watched[event] = job_id
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._poll())
        try:
            yield event
        finally:
            del self._watched[event]

    async def _poll(self) -> None:
        seen: dict[int, int] = {}
        while self._watched:
            now = await sync_to_async(_revisions)(set(self._watched.values()))
            for event, job_id in self._watched.items():
                if now.get(job_id) != seen.get(job_id):
                    event.set()
            seen = now
            await asyncio.sleep(_POLL_S)


watcher = Watcher()
