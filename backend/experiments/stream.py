"""The socket of an experiment: its state, then each recording, all read from the database."""

import asyncio
import json
import logging
from typing import Any
from urllib.parse import parse_qs

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.contrib.auth.models import User

from backend.accounts.authentication import user_of
from backend.experiments import serializers
from backend.experiments.models import Experiment, Recording
from backend.jobs.watcher import watcher

_PAGE = 16  # recordings read at a time, so that a late or slow socket holds little memory

logger = logging.getLogger(__name__)


class _Feed:
    """What one socket has still to be told. `only` is the index of its one target, if any."""

    def __init__(self, experiment: Experiment, user: User, only: int | None) -> None:
        self._experiment, self._user = experiment, user
        recordings = Recording.objects.filter(entry__experiment=experiment).select_related(
            "entry__target"
        )
        self._recordings = recordings if only is None else recordings.filter(entry__index=only)
        self._last = 0

    def state(self) -> tuple[str, bool]:
        """The message, and whether it is final."""
        experiment = serializers.experiments(self._user).get(pk=self._experiment.pk)
        message = {"type": "state", **serializers.ExperimentSerializer(experiment).data}
        return json.dumps(message), experiment.job.finished

    def recordings(self) -> list[str]:
        messages, grid = [], self._experiment.setup.spec.grid
        for recording in self._recordings.filter(pk__gt=self._last).order_by("pk")[:_PAGE]:
            maps = serializers.recording_maps(
                recording, recording.entry.target.array("rates_hz"), grid
            )
            messages.append(
                json.dumps(
                    {**serializers.recording_fields(recording), **maps}, separators=(",", ":")
                )
            )
            self._last = recording.pk
        return messages


class ExperimentConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    _pump: asyncio.Task[None] | None = None

    def _find(self) -> tuple[Experiment, User] | None:
        if (user := user_of(self.scope)) is None:
            return None
        wanted = Experiment.seen_by(user).filter(pk=self.scope["url_route"]["kwargs"]["pk"])
        experiment = wanted.select_related("setup").first()
        return (experiment, user) if experiment else None

    async def connect(self) -> None:
        found = await database_sync_to_async(self._find)()
        only = parse_qs(self.scope["query_string"]).get(b"target_index", [b""])[0]
        if found is None or (only and not (only.isdigit() and len(only) < 9)):
            await self.close()
            return
        await self.accept()
        experiment, user = found
        feed = _Feed(experiment, user, int(only) if only else None)
        self._pump = asyncio.create_task(self._run(experiment, feed))

    async def disconnect(self, code: Any) -> None:
        if self._pump:
            self._pump.cancel()

    async def _run(self, experiment: Experiment, feed: _Feed) -> None:
        try:
            with watcher.watching(experiment.job_id) as changed:
                await self._relay(feed, changed)
        except OSError:  # the other end has gone
            return
        except Experiment.DoesNotExist:  # it was deleted, or made private
            await self.close(4404)
        except Exception:
            logger.exception("The socket of experiment %s failed", experiment.pk)
            await self.close(4500)
        else:
            await self.close(1000)

    async def _relay(self, feed: _Feed, changed: asyncio.Event) -> None:
        state, final = await database_sync_to_async(feed.state)()
        await self.send(sent := state)
        while True:
            # A state is read before the recordings and sent after them, so it is never ahead.
            while messages := await database_sync_to_async(feed.recordings)():
                for message in messages:
                    await self.send(message)
                if len(messages) < _PAGE:
                    break
            if state != sent:
                await self.send(sent := state)
            if final:
                return
            await changed.wait()
            changed.clear()
            state, final = await database_sync_to_async(feed.state)()
