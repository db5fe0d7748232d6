"""The socket of an experiment: its state, then each recording, all read from the database."""

import asyncio
import json
import logging
import time
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.contrib.auth.models import User
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied

from backend.accounts.authentication import user_of
from backend.experiments import serializers
from backend.experiments.models import Experiment, Recording
from backend.experiments.watcher import Snapshot, Subscription, watcher

#: How long an open socket may outlast its token or its login.
_TRUSTED_S = 5.0

logger = logging.getLogger(__name__)


def _render(pk: int) -> str:
    recording = Recording.objects.select_related("entry__target__setup").get(pk=pk)
    target = recording.entry.target
    maps = serializers.recording_maps(recording, target.array("rates_hz"), target.setup.spec.grid)
    return json.dumps({**serializers.recording_fields(recording), **maps}, separators=(",", ":"))


@lru_cache(maxsize=128)
def _rendering(pk: int) -> "asyncio.Task[str]":
    return asyncio.create_task(database_sync_to_async(_render)(pk))


async def _message(pk: int) -> str:
    """It is made once for all the sockets that want it."""
    try:
        return await asyncio.shield(_rendering(pk))
    except Exception:
        _rendering.cache_clear()
        raise


class ExperimentConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    _pump: asyncio.Task[None] | None = None

    def _admitted(self, pk: int) -> User | None:
        user = user_of(self.scope)
        return user if user and Experiment.seen_by(user).filter(pk=pk).exists() else None

    async def connect(self) -> None:
        pk = self.scope["url_route"]["kwargs"]["pk"]
        user = await database_sync_to_async(self._admitted)(pk)
        only = parse_qs(self.scope["query_string"]).get(b"target_index", [b""])[0]
        if user is None or (only and not (only.isdigit() and len(only) < 9)):
            await self.close()
            return
        await self.accept()
        self._user, self._vetted, self._only = user, time.monotonic(), int(only) if only else None
        self._pump = asyncio.create_task(self._run(pk))

    async def disconnect(self, code: Any) -> None:
        if self._pump:
            self._pump.cancel()

    async def _run(self, pk: int) -> None:
        try:
            with watcher.watching(pk) as subscription:
                await self._relay(subscription)
        except OSError:  # the other end has gone
            return
        except PermissionDenied:
            await self.close(4401)
        except ObjectDoesNotExist:  # it was deleted, or made private
            await self.close(4404)
        except Exception:
            logger.exception("The socket of experiment %s failed", pk)
            await self.close(4500)
        else:
            await self.close(1000)

    async def _tell(self, message: str) -> None:
        if time.monotonic() - self._vetted > _TRUSTED_S:
            if not await database_sync_to_async(user_of)(self.scope):
                raise PermissionDenied
            self._vetted = time.monotonic()
        await self.send(message)

    def _seen(self, snapshot: Snapshot | None) -> Snapshot:
        if snapshot and (self._user.is_superuser or snapshot.only_for in (None, self._user.pk)):
            return snapshot
        raise Experiment.DoesNotExist

    async def _relay(self, subscription: Subscription) -> None:
        sent, told = "", 0
        while True:
            snapshot = self._seen(await subscription.next())
            starred = self._user.pk in snapshot.starred_by
            state = json.dumps({"type": "state", **snapshot.state, "starred": starred})
            if not sent:
                await self._tell(sent := state)
            for pk, index in snapshot.recordings[told:]:
                if self._only in (None, index):
                    await self._tell(await _message(pk))
            told = len(snapshot.recordings)
            if state != sent:
                await self._tell(sent := state)
            if snapshot.is_final:
                return
