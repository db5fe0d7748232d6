"""The job that tries the lab's Mozaik at each start, so that pages offer it only if it works."""

import logging

from backend.jobs import queue
from backend.jobs.lease import Lease
from backend.jobs.models import UNFINISHED, Job
from simulation.errors import EngineError
from simulation.mozaik import installation

logger = logging.getLogger(__name__)


def queue_checkup() -> None:
    waiting = Job.objects.filter(kind="doctor", status__in=UNFINISHED)
    if installation.is_configured() and not waiting.exists():
        queue.submit("doctor", "slow-engines")


def checkup_job(lease: Lease) -> None:
    from simulation.mozaik.doctor import examine

    try:
        examine(check=lease.check)
    except EngineError as error:
        logger.warning("Mozaik is not offered. %s", error)
        raise
