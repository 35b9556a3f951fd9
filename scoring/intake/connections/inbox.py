"""Working through what waits in connections' inboxes, one at a time and oldest first."""

import json
from datetime import timedelta

from django.utils import timezone

from cohorts.calls.platforms.api import UNREACHABLE, Outage, PullError, RateLimited
from cohorts.calls.platforms.history import CallRef
from cohorts.calls.platforms.payload import Json
from cohorts.calls.platforms.sources import read_payload
from cohorts.calls.transcript import InvalidCall, Transcript
from qaproject.celery import wake
from qaproject.common.leases import Setback, work_on_next
from scoring.intake.connections import arrivals, calls
from scoring.intake.connections.calls import Brought
from scoring.intake.connections.client import as_setbacks, is_down, platform_api
from scoring.intake.connections.models import (
    FAILURES_BEFORE_TELLING,
    SECRETS,
    TO_FETCH,
    UNFINISHED_AWAITED_FOR,
    Arrival,
    Connection,
    LeftOutCall,
    Waiting,
)
from scoring.intake.models import DeletedCall

TASK = "scoring.intake.connections.tasks.read_inbox"
# About half an hour. A deleted agent or a key without the right would otherwise cost every call a day of requests.
TRIES_AT_REFUSED_DETAILS = 7
KEPT_FOR = timedelta(days=30)
SHORTEST_WAIT_FOR_AN_END = timedelta(minutes=1)
# Longer than any platform goes on listing or resending a call.
LEFT_OUT_REMEMBERED_FOR = timedelta(days=7)


class NotFinished(PullError):
    pass


def read_next() -> bool:
    """Returns whether anything was due."""
    waiting = Arrival.objects.exclude(kind__in=TO_FETCH, connection__paused=True)
    waiting = waiting.select_related("connection__workspace").defer("body", *SECRETS)
    return work_on_next(waiting, _work, on_failure=_note_failure)


def replay(connection: Connection, *kinds: Waiting) -> int:
    """Tries again, now, all of these kinds that has failed."""
    failed = connection.arrivals.filter(kind__in=kinds).exclude(error="")
    replayed = failed.update(due_at=timezone.now(), tries=0)
    wake(TASK)
    return replayed


def drop_old() -> None:
    Arrival.objects.filter(received_at__lt=timezone.now() - KEPT_FOR, due_at=None).delete()
    LeftOutCall.objects.filter(seen_at__lt=timezone.now() - LEFT_OUT_REMEMBERED_FOR).delete()


def parsed(body: bytes) -> Json:
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        raise Setback(f"Not valid JSON at character {error.pos + 1}.", final=True) from None
    except (ValueError, RecursionError):
        raise Setback("Not JSON in UTF-8, or nested too deeply.", final=True) from None


def _work(arrival: Arrival) -> None:
    try:
        with as_setbacks():
            if arrival.kind == Waiting.CLASH:
                _store_held_call(arrival)
            elif arrival.kind == Waiting.DELIVERY:
                _read_delivery(arrival)
            else:
                _fetch_again(arrival)
    except InvalidCall as error:
        raise Setback(arrivals.cause_of(error), final=True) from None


def _store_held_call(arrival: Arrival) -> None:
    call = Transcript.model_validate_json(bytes(arrival.body))
    with arrival.holding():
        arrival.delete()
        calls.store(arrival.connection, [call])
        arrivals.clear_notice_if_whole(arrival.connection)


def _read_delivery(arrival: Arrival) -> None:
    connection, payload = arrival.connection, parsed(bytes(arrival.body))
    if connection.gets_notices and connection.webhook.read_notice:
        brought: Brought | None = _fetch(connection, connection.webhook.read_notice(payload, arrival.external_id))
    else:
        brought = _with_details(connection, payload)
    with arrival.holding():
        calls.take(connection, [brought] if brought else [])
        arrival.delete()


def _fetch_again(arrival: Arrival) -> None:
    try:
        brought = _fetch(arrival.connection, arrivals.ref_in(arrival))
    except NotFinished:
        if arrival.kind != Waiting.UNFINISHED:
            raise
        _wait_longer(arrival)
        return
    with arrival.holding():
        calls.take(arrival.connection, [brought])
    is_refused = not isinstance(brought.fault, Outage | RateLimited)
    if brought.fault and brought.call and is_refused and arrival.tries >= TRIES_AT_REFUSED_DETAILS:
        raise Setback(str(brought.fault), final=True)
    if brought.fault:
        raise brought.fault


def _wait_longer(arrival: Arrival) -> None:
    """Each wait is half of the time so far, so a call that never ends costs about 25 requests."""
    waited, arrival.error = timezone.now() - arrival.received_at, arrivals.NOT_ENDED
    with arrival.holding():
        arrival.release(due_in=max(waited / 2, SHORTEST_WAIT_FOR_AN_END) if waited < UNFINISHED_AWAITED_FOR else None)
        arrivals.clear_notice_if_whole(arrival.connection)


def _fetch(connection: Connection, ref: CallRef) -> Brought:
    with platform_api(connection) as api:
        [fetched] = connection.api.fetch(api, [ref])
    if fetched.payload is None and fetched.fault:
        raise fetched.fault
    if (call := read_payload(fetched.payload, connection.source)) is None:
        raise NotFinished(f"{connection.platform.label} has not finished this call.")
    return Brought(ref, call, fetched.fault)


def _with_details(connection: Connection, payload: Json) -> Brought | None:
    """With an API key, a delivery gets the prompt and passages that a pulled call would."""
    if (call := read_payload(payload, connection.source)) is None:
        return None
    ref, pull = CallRef(call.external_id, call.agent), connection.platform.pull
    if not (pull and pull.details and call.has_speech and connection.api_key):
        return Brought(ref, call)
    # While the platform does not answer, each delivery would keep every workspace's inbox waiting for its timeouts.
    unanswered = connection.arrivals.filter(kind=Waiting.DETAILS, error__startswith=UNREACHABLE).exclude(due_at=None)
    if error := unanswered.values_list("error", flat=True).first():
        return Brought(ref, call, Outage(error))
    with platform_api(connection) as api:
        fetched = pull.with_details(api, ref, payload)
    return Brought(ref, read_payload(fetched.payload, connection.source), fetched.fault)


def _note_failure(arrival: Arrival, setback: Setback) -> None:
    connection, error, kind = arrival.connection, str(setback), Waiting(arrival.kind)
    Arrival.objects.filter(pk=arrival.pk).update(error=error)
    connection.note_error(f"{kind.label}. {error}")
    if kind in TO_FETCH and (arrival.due_at is None or arrival.tries >= FAILURES_BEFORE_TELLING):
        arrivals.tell_of_gaps(connection, f"{kind.label}. {error}")
    if arrival.due_at is None:
        if DeletedCall.objects.filter(workspace=connection.workspace, key__in=arrival.call_keys).exists():
            arrival.delete()
    elif is_down(setback):
        # The others wait too, since each would cost every workspace another timeout. They then go first, so that
        # one call that always fails cannot keep them waiting.
        later = arrival.due_at - timedelta(seconds=1)
        connection.arrivals.filter(kind=kind, due_at__lt=later).update(due_at=later, error=error)
