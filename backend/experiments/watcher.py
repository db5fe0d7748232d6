"""One poll of the database per server process, and one reading of each change for all sockets."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import Error, connection

from backend.experiments import privacy, serializers
from backend.experiments.models import Experiment, Result
from backend.storage.keeping import KEPT

_POLL_S = 0.03

logger = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    version: object
    state: dict[str, Any]
    is_final: bool
    #: See `privacy.audience`.
    audience: set[int] | None
    starred_by: set[int]
    #: The id and the target's index of each, in order. They are never behind the state.
    results: list[tuple[int, int]]


def _read(pk: int, version: object) -> Snapshot | None:
    if (found := serializers.experiments(privacy.OVERSEER).filter(pk=pk).first()) is None:
        return None
    results = Result.objects.filter(entry__experiment=pk).order_by("pk")
    return Snapshot(
        version,
        dict(serializers.ExperimentSerializer(found).data),
        found.job.finished,
        privacy.audience(found),
        set(found.starred_by.values_list("pk", flat=True)),
        list(results.values_list("pk", "entry__index")),
    )


def _refreshed(ids: set[int], known: dict[int, Snapshot | None]) -> dict[int, Snapshot | None]:
    """One that is deleted has None."""
    rows = Experiment.objects.filter(KEPT, pk__in=ids)
    versions = {pk: rest for pk, *rest in rows.values_list("pk", "job", "job__revision")}
    return {
        pk: old
        if (old := known.get(pk)) and old.version == versions.get(pk)
        else _read(pk, versions.get(pk))
        for pk in ids
    }


def _look(
    listening: list[Subscription], known: dict[int, Snapshot | None]
) -> tuple[dict[int, Snapshot | None], dict[int, bool]]:
    """The experiments, and whether each member who is still active is an administrator."""
    snapshots = _refreshed({each.experiment for each in listening}, known)
    members = User.objects.filter(pk__in={each.member for each in listening}, is_active=True)
    return snapshots, dict(members.values_list("pk", "is_superuser"))


@dataclass(eq=False)
class Subscription:
    experiment: int
    member: int
    #: None, once the member is deactivated.
    is_administrator: bool | None = False
    latest: Snapshot | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def seen(self) -> Snapshot:
        """The latest, for as long as the member may see it."""
        if self.is_administrator is None:
            raise PermissionDenied
        audience = self.latest and self.latest.audience
        if self.latest and (self.is_administrator or audience is None or self.member in audience):
            return self.latest
        raise Experiment.DoesNotExist

    async def next(self) -> Snapshot:
        """A socket that stalls skips to the latest."""
        await self.changed.wait()
        self.changed.clear()
        return self.seen()


class Watcher:
    def __init__(self) -> None:
        self._subscriptions: set[Subscription] = set()
        self._task: asyncio.Task[None] | None = None

    @contextmanager
    def watching(self, experiment: int, member: int) -> Iterator[Subscription]:
        self._subscriptions.add(subscription := Subscription(experiment, member))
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
                known, members = await sync_to_async(_look)(listening, known)
            except Error as error:
                logger.warning("Could not check for changed experiments: %s", error)
                await sync_to_async(lambda: connection.close())()
                await asyncio.sleep(1)
                continue
            for subscription in listening:
                latest, rank = known[subscription.experiment], members.get(subscription.member)
                is_same = latest is subscription.latest and rank == subscription.is_administrator
                if latest is None or not is_same:
                    subscription.latest, subscription.is_administrator = latest, rank
                    subscription.changed.set()
            await asyncio.sleep(_POLL_S)


watcher = Watcher()
