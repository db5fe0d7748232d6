"""One poll of the database per server process, and one reading of each change for all sockets."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.db import Error, connection

from backend.experiments import serializers
from backend.experiments.models import Experiment, Recording
from backend.keeping import KEPT

_POLL_S = 0.03

logger = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    version: object
    state: dict[str, Any]
    is_final: bool
    #: The one member who may see it, if it is private.
    only_for: int | None
    starred_by: set[int]
    #: The id and the target's index of each, in order. They are never behind the state.
    recordings: list[tuple[int, int]]


def _read(pk: int, version: object) -> Snapshot | None:
    if (
        found := serializers.experiments(User(pk=0, is_superuser=True)).filter(pk=pk).first()
    ) is None:
        return None
    recordings = Recording.objects.filter(entry__experiment=pk).order_by("pk")
    return Snapshot(
        version,
        dict(serializers.ExperimentSerializer(found).data),
        found.job.finished,
        found.owner_id if found.private else None,
        set(found.starred_by.values_list("pk", flat=True)),
        list(recordings.values_list("pk", "entry__index")),
    )


def _refreshed(ids: set[int], known: dict[int, Snapshot | None]) -> dict[int, Snapshot | None]:
    """One that is deleted has None."""
    rows = Experiment.objects.filter(KEPT, pk__in=ids)
    versions = {pk: rest for pk, *rest in rows.values_list("pk", "job", "job__revision", "private")}
    return {
        pk: old
        if (old := known.get(pk)) and old.version == versions.get(pk)
        else _read(pk, versions.get(pk))
        for pk in ids
    }


@dataclass(eq=False)
class Subscription:
    experiment: int
    latest: Snapshot | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    async def next(self) -> Snapshot | None:
        """A socket that stalls skips to the latest."""
        await self.changed.wait()
        self.changed.clear()
        return self.latest


class Watcher:
    def __init__(self) -> None:
        self._subscriptions: set[Subscription] = set()
        self._task: asyncio.Task[None] | None = None

    @contextmanager
    def watching(self, experiment: int) -> Iterator[Subscription]:
        self._subscriptions.add(subscription := Subscription(experiment))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._poll())
        try:
            yield subscription
        finally:
            self._subscriptions.remove(subscription)

    async def _poll(self) -> None:
        known: dict[int, Snapshot | None] = {}
        while listening := list(self._subscriptions):
            try:
                known = await sync_to_async(_refreshed)({s.experiment for s in listening}, known)
            except Error as error:
                logger.warning("Could not check for changed experiments: %s", error)
                await sync_to_async(lambda: connection.close())()
                await asyncio.sleep(1)
                continue
            for subscription in listening:
                if (
                    latest := known[subscription.experiment]
                ) is None or latest is not subscription.latest:
                    subscription.latest = latest
                    subscription.changed.set()
            await asyncio.sleep(_POLL_S)


watcher = Watcher()
