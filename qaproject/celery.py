"""The Celery app. PostgreSQL holds the state of all work; a message only wakes a worker."""

import gc
import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from celery import Celery, current_task
from celery.signals import worker_ready, worker_shutting_down
from django.db import transaction
from kombu.exceptions import OperationalError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qaproject.settings")
# Django's checks load every page. They belong to development, and to `callqa check`.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
logger = logging.getLogger(__name__)

app = Celery("callqa")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()

TURN_SECONDS = 5
stopping = threading.Event()
_running: dict[Callable[[], bool], threading.Lock] = defaultdict(threading.Lock)
_wanted: dict[Callable[[], bool], bool] = {}


def work_through(step: Callable[[], bool]) -> None:
    """Repeats a step until it finds nothing to do. One thread per worker does, so a long job leaves the others free."""
    _wanted[step], more = True, False
    # A wake-up that finds the step running is not lost: the running thread goes round again.
    while _wanted[step] and not more and _running[step].acquire(blocking=False):
        try:
            _wanted[step] = False
            more = _take_turn(step)
        finally:
            _running[step].release()
    if more:
        wake(current_task.name)


def _take_turn(step: Callable[[], bool]) -> bool:
    """Returns whether work is left. It then queues again, so that long jobs cannot hold every thread."""
    turn_ends = time.monotonic() + TURN_SECONDS
    while not stopping.is_set() and step():
        if current_task and not current_task.request.called_directly and time.monotonic() >= turn_ends:
            return True
    return False


@worker_ready.connect
def _collect_less(**_: object) -> None:
    """Each full collection would otherwise walk all that is loaded."""
    gc.freeze()


@worker_shutting_down.connect
def _stop_long_jobs(**_: object) -> None:
    stopping.set()


def wake(task_name: str) -> None:
    """Asks a worker to run the task once the transaction commits. If the message is lost, beat runs it later."""
    transaction.on_commit(partial(_send, task_name))


def _send(task_name: str) -> None:
    try:
        with app.pool.acquire(block=True) as broker:
            broker.ensure_connection(max_retries=0)
            app.send_task(task_name, connection=broker, retry=False, expires=300, ignore_result=True)
    except (OperationalError, *app.connection_for_write().connection_errors):
        logger.warning("The broker is unreachable; %s waits for the next beat.", task_name)
