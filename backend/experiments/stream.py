"""The socket of an experiment: its state, then each result, all read from the database."""

import asyncio
import json
import logging
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.contrib.auth.models import User
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied

from backend.accounts.authentication import user_of
from backend.experiments import privacy, serializers
from backend.experiments.models import Result
from backend.experiments.watcher import Snapshot, Subscription, watcher

#: How long an open socket may outlast its token or its login.
_TRUSTED_S = 5.0

logger = logging.getLogger(__name__)


def _render(pk: int) -> tuple[str, bool]:
    """Its message, and whether it is whole."""
    result = Result.objects.select_related("entry__target", "entry__experiment__setup").get(pk=pk)
    maps = serializers.result_maps(result)
    message = {**serializers.result_fields(result), **maps}
    last = "difference_hz" if result.entry.target else "rates_hz"
    return json.dumps(message, separators=(",", ":")), last in maps


@lru_cache(maxsize=128)
def _rendering(pk: int) -> asyncio.Task[tuple[str, bool]]:
    return asyncio.create_task(database_sync_to_async(_render)(pk))


async def _message(pk: int) -> str:
    """It is made once for all the sockets that want it, unless its files may yet be mended."""
    try:
        message, is_whole = await asyncio.shield(_rendering(pk))
    except Exception:
        _rendering.cache_clear()
        raise
    if not is_whole:
        _rendering.cache_clear()
    return message


class ExperimentConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    _pump: asyncio.Task[None] | None = None

    def _admitted(self, pk: int) -> User | None:
        user = user_of(self.scope)
        return user if user and privacy.experiments(user).filter(pk=pk).exists() else None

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
            with watcher.watching(pk, self._user.pk) as subscription:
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

    async def _vet(self) -> None:
        if time.monotonic() - self._vetted > _TRUSTED_S:
            if not await database_sync_to_async(user_of)(self.scope):
                raise PermissionDenied
            self._vetted = time.monotonic()

    async def _next(self, subscription: Subscription) -> Snapshot:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_TRUSTED_S):
                    return await subscription.next()
            await self._vet()

    async def _relay(self, subscription: Subscription) -> None:
        async def tell(message: str) -> None:
            await self._vet()
            subscription.seen()
            await self.send(message)

        sent, told = "", 0
        while True:
            snapshot = await self._next(subscription)
            starred = self._user.pk in snapshot.starred_by
            state = json.dumps({"type": "state", **snapshot.state, "starred": starred})
            if not sent:
                await tell(sent := state)
            for pk, index in snapshot.results:
                if pk > told and self._only in (None, index):
                    with suppress(Result.DoesNotExist):  # it was damaged, and is run again
                        await tell(await _message(pk))
                told = max(told, pk)
            if state != sent:
                await tell(sent := state)
            if snapshot.is_final:
                return
