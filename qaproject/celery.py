"""The Celery app. PostgreSQL holds the state of all work; a message only wakes a worker."""

import logging
import os
from functools import partial

from celery import Celery
from django.db import transaction
from kombu.exceptions import OperationalError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qaproject.settings")
logger = logging.getLogger(__name__)

app = Celery("callqa")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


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
