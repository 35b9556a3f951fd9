"""Reading the deliveries that webhooks have left, one at a time and oldest first."""

import json
from datetime import timedelta

from django.utils import timezone

from cohorts.calls.platforms import dograh
from cohorts.calls.platforms.history import PullError
from cohorts.calls.platforms.sources import read_payload
from cohorts.calls.transcript import InvalidCall, Transcript
from qaproject.celery import wake
from qaproject.common.leases import Setback, work_on_next
from scoring.intake.connections.arrivals import cause_of, take_calls
from scoring.intake.connections.client import as_setbacks, is_down, platform_client
from scoring.intake.connections.models import SECRETS, Arrival, Connection
from scoring.intake.models import DeletedCall

TASK = "scoring.intake.connections.tasks.read_inbox"
KEPT_FOR = timedelta(days=30)


def read_next() -> bool:
    """Returns whether there was a delivery to read."""
    arrivals = Arrival.objects.select_related("connection__workspace").defer("body", *SECRETS)
    return work_on_next(arrivals, _read, on_failure=_note_failure)


def replay(connection: Connection) -> int:
    """Reads again, now, every delivery of the connection that has failed."""
    replayed = connection.arrivals.exclude(error="").update(due_at=timezone.now(), tries=0, error="")
    wake(TASK)
    return replayed


def drop_old() -> None:
    Arrival.objects.filter(received_at__lt=timezone.now() - KEPT_FOR, due_at=None).delete()


def _read(arrival: Arrival) -> None:
    try:
        with as_setbacks():
            call = _call_in(arrival)
        with arrival.holding():
            take_calls(arrival.connection, [call] if call else [])
            arrival.delete()
    except InvalidCall as error:
        raise Setback(cause_of(error), final=True) from None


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
        raise Setback(f"Not valid JSON at character {error.pos + 1}.", final=True) from None
    except (ValueError, RecursionError):
        raise Setback("Not JSON in UTF-8, or nested too deeply.", final=True) from None


def _note_failure(arrival: Arrival, setback: Setback) -> None:
    connection, error = arrival.connection, str(setback)
    Arrival.objects.filter(pk=arrival.pk).update(error=error)
    connection.note_error(error if arrival.due_at else f"A delivery could not be read. {error}")
    if arrival.due_at is None:
        if DeletedCall.objects.filter(workspace=connection.workspace, key__in=arrival.call_keys).exists():
            arrival.delete()
    elif is_down(setback):
        # The platform's other notices wait too: each would cost every workspace another timeout.
        connection.arrivals.filter(due_at__lt=arrival.due_at).update(due_at=arrival.due_at, error=error)
