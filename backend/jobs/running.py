"""Doing a job, and recording how it ended."""

import logging
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from backend.errors import NotReadyError
from backend.jobs.lease import Lease, LeaseLostError, TurnOverError
from backend.jobs.models import Job, Status
from backend.jobs.queue import end_turn
from backend.storage import disk
from simulation.errors import EngineError, InputError, UnavailableError

_UNFORESEEN = "It met a fault that we did not foresee. The server's log has the details."
_SOON_S, _LATER_S = 0.5, 5.0
_DATABASE_ERRORS = OperationalError, InterfaceError

logger = logging.getLogger(__name__)


def _waiting(reason: object, seconds: float) -> dict[str, Any]:
    not_before = timezone.now() + timedelta(seconds=seconds)
    return {"status": Status.QUEUED, "stage": str(reason)[:200], "not_before": not_before}


def _after(error: Exception, lease: Lease) -> dict[str, Any]:
    if isinstance(error, TurnOverError):
        return {"status": Status.QUEUED, "stage": "Waiting for its next turn"}
    if isinstance(error, NotReadyError | UnavailableError):
        return _waiting(error, _SOON_S if isinstance(error, NotReadyError) else _LATER_S)
    if isinstance(error, InputError | EngineError):
        return {"status": Status.FAILED, "stage": "", "error": str(error)}
    if disk.is_to_blame(error):
        return _waiting(disk.FULL, _LATER_S)
    if not isinstance(error, _DATABASE_ERRORS) and not lease.row.exists():
        return {}  # it was cancelled, and what it worked on removed
    logger.exception("Job %s was cut short", lease.job_id)
    if isinstance(error, _DATABASE_ERRORS):
        return _waiting("Waiting for the database.", _LATER_S)
    return {"status": Status.FAILED, "stage": "", "error": _UNFORESEEN}


def _settle(lease: Lease, fields: dict[str, Any]) -> None:
    """It insists, or the job would stay "running" beside a worker that has moved on."""
    while True:
        try:
            with transaction.atomic():
                lease.row.change(remaining_s=None, **fields)
                # Finding that it must wait costs its owner no turn.
                if "not_before" not in fields and (
                    job := Job.objects.filter(pk=lease.job_id).first()
                ):
                    end_turn(job)
            return
        except _DATABASE_ERRORS as error:
            logger.warning("Job %s cannot record how it ended yet: %s", lease.job_id, error)
            connection.close()
            time.sleep(1)


def work(lease: Lease) -> None:
    """Do a claimed job, for as long as it may go on."""
    fields = {"status": Status.DONE, "stage": "", "progress": 1}
    try:
        disk.require_room()
        with lease.beating():
            import_string(settings.JOB_HANDLERS[Job.objects.get(pk=lease.job_id).kind])(lease)
    except LeaseLostError:
        pass
    except Exception as error:
        fields = _after(error, lease)
    _settle(lease, fields)
