"""Pulling calls a page at a time. Polls take turns, and a page counts only while its lease still stands."""

import json
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from cohorts.calls.platforms.api import PullError
from cohorts.calls.platforms.history import CallRef, Fetched, Listing
from cohorts.calls.platforms.sources import read_payload
from cohorts.calls.transcript import InvalidCall, Transcript, storable
from qaproject.common.leases import Setback, work_on_next
from qaproject.workspaces.notices import tell_admins, withdraw_notice
from scoring.intake.connections import arrivals, calls
from scoring.intake.connections.calls import Brought
from scoring.intake.connections.client import as_setbacks, is_down, platform_api
from scoring.intake.connections.models import (
    FAILURES_BEFORE_TELLING,
    SECRETS,
    UNFINISHED_AWAITED_FOR,
    Connection,
    Poll,
    Waiting,
)
from scoring.intake.deleted_calls import call_key
from scoring.intake.ingest import finish_history

TASK = "scoring.intake.connections.tasks.poll_connections"
# A platform may list a call late, and its clock may differ from ours.
OVERLAP = timedelta(minutes=15)
# A platform adds its analysis after the call, so a call is fetched again for this long.
SETTLING = timedelta(minutes=5)
# A poll lists a call that is going on for this long. After that the inbox asks for it by its id.
LONGEST_HOLD = timedelta(hours=6)
# After a page none of whose calls could be fetched, so that an outage does not move all history to the inbox.
PAUSE = timedelta(minutes=1)


def poll_next() -> bool:
    """Fetches one page for the poll that has waited longest. Returns whether any was due."""
    polls = Poll.objects.filter(connection__paused=False).select_related("connection__workspace").defer(*SECRETS)
    return work_on_next(polls, _fetch, on_failure=_note_failure)


def notice_topic(connection: Connection) -> str:
    return f"connection-failing:{connection.pk}"


def _fetch(poll: Poll) -> None:
    began = poll.began_at = poll.began_at or timezone.now()
    connection, selection = poll.connection, poll.connection.selection
    with as_setbacks(), platform_api(connection) as api:
        page = connection.api.list_page(api, poll.since, poll.cursor)
        wanted = _wanted(poll, page.calls)
        fetched = connection.api.fetch(api, (ref for ref in wanted if not selection.rules_out(ref)))
    with poll.holding():
        brought = [read for each in fetched if (read := _read(connection, each))]
        calls.leave_out(connection, [ref.id for ref in wanted if selection.rules_out(ref)])
        calls.take(connection, brought, history=poll.is_history)
        arrivals.await_end(connection, [ref for ref in _passed_by(poll, page, began) if not selection.rules_out(ref)])
        _move_on(poll, page, brought, began)


def _wanted(poll: Poll, listed: list[CallRef]) -> list[CallRef]:
    """The overlap lists a call many times, and most platforms take a request to fetch it."""
    connection, ids = poll.connection, {call_key(ref.id): storable(ref.id) for ref in listed}
    unwanted = {ids[key] for key in connection.left_out.filter(key__in=ids).values_list("key", flat=True)}
    if poll.covered_until:
        settled = poll.covered_until - SETTLING
        stored = connection.origins.filter(platform_id__in=ids.values(), call__received_at__lt=settled)
        held = connection.arrivals.filter(kind=Waiting.CLASH, external_id__in=ids.values(), received_at__lt=settled)
        unwanted.update(stored.values_list("platform_id", flat=True), held.values_list("external_id", flat=True))
    return [ref for ref in listed if storable(ref.id) not in unwanted]


def _passed_by(poll: Poll, page: Listing, began: datetime) -> list[CallRef]:
    """The unfinished calls that no later pass is sure to list. History has no later pass."""
    return [
        ref
        for ref, start in page.unfinished.items()
        if start > began - UNFINISHED_AWAITED_FOR and (poll.is_history or start < began - LONGEST_HOLD)
    ]


def _move_on(poll: Poll, page: Listing, brought: list[Brought], began: datetime) -> None:
    connection = poll.connection
    if poll.failures:
        withdraw_notice(connection.workspace_id, notice_topic(connection))
    if page.kept_days is not None:
        _note_limit(poll, page.kept_days)
    unsettled = [each.call.started_at for each in brought if each.call and _is_unsettled(each.call, began)]
    holds = [max(hold, began - LONGEST_HOLD) for hold in (*page.unfinished.values(), *unsettled) if hold]
    poll.next_since = min([poll.next_since or began, *holds])
    poll.cursor = page.next_cursor
    if poll.cursor is not None:
        is_failing = brought and all(each.fault and not each.call for each in brought)
        poll.release(due_in=PAUSE if is_failing else timedelta())
    elif poll.is_history:
        poll.delete()
        finish_history(workspace=connection.workspace)
    else:
        poll.since = max(poll.since, poll.next_since - OVERLAP)
        poll.covered_until, poll.began_at, poll.next_since = began, None, None
        # Half a beat, so that the next beat finds it due.
        poll.release(due_in=timedelta(seconds=settings.SWEEP_SECONDS / 2))


def _is_unsettled(call: Transcript, began: datetime) -> bool:
    length = timedelta(seconds=call.known_seconds or 0)
    return call.started_at is not None and call.started_at + length > began - SETTLING


def _note_limit(poll: Poll, kept_days: int) -> None:
    poll.since = max(poll.since, timezone.now() - timedelta(days=kept_days))
    label = poll.connection.platform.label
    note = f"{label} keeps calls for {kept_days} days on this account's plan, so older ones could not be fetched."
    Connection.objects.filter(pk=poll.connection_id).update(history_note=note)


def _read(connection: Connection, fetched: Fetched) -> Brought | None:
    """One unreadable call is kept for replay, and does not hold up the rest."""
    if fetched.payload is None:
        return Brought(fetched.ref, None, fetched.fault)
    try:
        call = read_payload(fetched.payload, connection.source)
    except InvalidCall as error:
        cause = arrivals.cause_of(error)
        if connection.selection:
            # It may be another client's, so only its id is kept.
            return Brought(fetched.ref, None, PullError(cause))
        arrivals.keep(connection, json.dumps(fetched.payload).encode(), error=cause)
        connection.note_error(f"A call could not be read. {cause}")
        return None
    return Brought(fetched.ref, call, fetched.fault or (None if call else PullError("The call is not finished yet.")))


def _note_failure(poll: Poll, setback: Setback) -> None:
    connection = poll.connection
    if poll.failures % 3 == 0 and not is_down(setback):
        # The cursor may have expired, so the pass starts again.
        Poll.objects.filter(pk=poll.pk).update(cursor=None)
    connection.note_error(str(setback))
    if poll.failures >= FAILURES_BEFORE_TELLING:
        tell_admins(
            workspace=connection.workspace,
            topic=notice_topic(connection),
            subject=f"No calls are arriving from “{connection}”",
            body=f"{setback} CallQA keeps trying, and will catch up from where it stopped. See Connections.",
        )
