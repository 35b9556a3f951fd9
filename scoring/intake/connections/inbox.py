"""Reading the deliveries that webhooks have left, one at a time and oldest first."""

import json
import logging
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from cohorts.calls.platforms import dograh
from cohorts.calls.platforms.history import Outage, PullError, RateLimited
from cohorts.calls.platforms.sources import read_payload
from cohorts.calls.transcript import InvalidCall, Transcript
from qaproject.celery import wake
from scoring.intake.connections.arrivals import cause_of, take_calls
from scoring.intake.connections.client import internal_error, lease_time, platform_client, wait_after
from scoring.intake.connections.models import SECRETS, Arrival, Connection
from scoring.intake.models import DeletedCall

TASK = "scoring.intake.connections.tasks.read_inbox"
KEPT_FOR = timedelta(days=30)
MAX_ATTEMPTS = 10
DOWN = (Outage, RateLimited)
logger = logging.getLogger(__name__)


class NotJson(ValueError):
    pass


def read_next() -> bool:
    """Returns whether there was a delivery to read."""
    arrival = _claim()
    if arrival is None:
        return False
    if arrival.attempts > MAX_ATTEMPTS:
        _put_aside(arrival, "Reading it was cut short every time.")
        return True
    try:
        _store(arrival, _call_in(arrival))
    except (InvalidCall, NotJson) as error:
        _put_aside(arrival, cause_of(error))
    except PullError as error:
        _try_later(arrival, str(error), wait_after(error, arrival.attempts), is_down=isinstance(error, DOWN))
    except Exception as error:
        logger.exception("Delivery %s could not be read.", arrival.pk)
        _try_later(arrival, internal_error(error), wait_after(error, arrival.attempts))
    return True


def replay(connection: Connection) -> int:
    """Reads again, now, every delivery of the connection that has failed."""
    replayed = connection.arrivals.exclude(error="").update(due_at=timezone.now(), attempts=0, error="")
    wake(TASK)
    return replayed


def drop_old() -> None:
    Arrival.objects.filter(received_at__lt=timezone.now() - KEPT_FOR, due_at=None).delete()


@transaction.atomic
def _claim() -> Arrival | None:
    """Moves `due_at` on, so that lost work falls due again. Reading a delivery twice does no harm."""
    now = timezone.now()
    due = Arrival.objects.filter(due_at__lte=now).order_by("due_at").select_related("connection__workspace")
    if arrival := due.defer("body", *SECRETS).select_for_update(skip_locked=True, of=["self"]).first():
        arrival.due_at, arrival.attempts = now + lease_time(), arrival.attempts + 1
        arrival.save(update_fields=["due_at", "attempts"])
    return arrival


def _call_in(arrival: Arrival) -> Transcript | None:
    connection, payload = arrival.connection, _parsed(bytes(arrival.body))
    if not connection.gets_notices:
        return read_payload(payload, connection.source)
    notice = dograh.read_notice(payload, {dograh.RUN_HEADER: arrival.run_id})
    with platform_client(connection) as client:
        call = read_payload(dograh.fetch_run(client, notice), connection.source)
    if call is None:
        raise PullError("Dograh has not finished this run.")
    return call


def _parsed(body: bytes) -> object:
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        raise NotJson(f"Not valid JSON at character {error.pos + 1}.") from None
    except (ValueError, RecursionError):
        raise NotJson("Not JSON in UTF-8, or nested too deeply.") from None


@transaction.atomic
def _store(arrival: Arrival, call: Transcript | None) -> None:
    if arrival.connection.hold():
        take_calls(arrival.connection, [call] if call else [])
        Arrival.objects.filter(pk=arrival.pk).delete()


@transaction.atomic
def _put_aside(arrival: Arrival, error: str) -> None:
    connection, row = arrival.connection, Arrival.objects.filter(pk=arrival.pk)
    connection.hold()
    connection.note_error(f"A delivery could not be read. {error}")
    if DeletedCall.objects.filter(workspace=connection.workspace, key__in=arrival.call_keys).exists():
        row.delete()
    else:
        row.update(due_at=None, error=error)


@transaction.atomic
def _try_later(arrival: Arrival, error: str, wait: timedelta, *, is_down: bool = False) -> None:
    """While a platform is down, its other notices wait too: each would cost every workspace another timeout."""
    if arrival.attempts >= MAX_ATTEMPTS:
        _put_aside(arrival, error)
        return
    connection, later = arrival.connection, timezone.now() + wait
    connection.hold()
    connection.note_error(error)
    Arrival.objects.filter(pk=arrival.pk).update(due_at=later, error=error)
    if is_down:
        connection.arrivals.filter(due_at__lt=later).update(due_at=later, error=error)
