"""Pulling calls a page at a time. Polls take turns, and a page counts only while its lease still stands."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.calls.platforms.history import HistoryPage, PullError
from cohorts.calls.platforms.sources import read_payload
from cohorts.calls.transcript import InvalidCall, Transcript, storable
from qaproject.common.leases import Setback, work_on_next
from qaproject.workspaces.models import Notice
from qaproject.workspaces.notices import tell_admins
from scoring.intake.connections.arrivals import cause_of, keep, take_calls
from scoring.intake.connections.client import as_setbacks, is_down, platform_client
from scoring.intake.connections.models import SECRETS, Connection, Poll
from scoring.intake.deleted_calls import deleted_ids
from scoring.intake.ingest import finish_history

TASK = "scoring.intake.connections.tasks.poll_connections"
# A platform may list a call late, and its clock may differ from ours.
OVERLAP = timedelta(minutes=15)
# A platform adds its analysis after the call, so a call is fetched again for this long.
SETTLING = timedelta(minutes=5)
# A call can stay unfinished for ever.
LONGEST_HOLD = timedelta(hours=6)
FAILURES_BEFORE_TELLING = 6


def poll_next() -> bool:
    """Fetches one page for the poll that has waited longest. Returns whether any was due."""
    polls = Poll.objects.filter(connection__paused=False).select_related("connection__workspace").defer(*SECRETS)
    return work_on_next(polls, _fetch, on_failure=_note_failure)


def notice_topic(connection: Connection) -> str:
    return f"connection-failing:{connection.pk}"


def _fetch(poll: Poll) -> None:
    began = poll.began_at = poll.began_at or timezone.now()
    with as_setbacks(), platform_client(poll.connection) as client:
        wanted = partial(_wanted, poll)
        page = poll.connection.api.fetch_page(client, since=poll.since, cursor=poll.cursor, wanted=wanted)
    with poll.holding():
        _finish(poll, page, began)


def _wanted(poll: Poll, listed: Iterable[str]) -> list[str]:
    """The overlap lists a call many times, and most platforms take a request to fetch it."""
    workspace, ids = poll.connection.workspace, [storable(each) for each in listed]
    unwanted = deleted_ids(workspace, ids) | set(poll.skipped)
    if poll.covered_until:
        settled = Call.objects.filter(workspace=workspace, received_at__lt=poll.covered_until - SETTLING)
        unwanted.update(settled.filter(external_id__in=ids).values_list("external_id", flat=True))
    return [each for each in ids if each not in unwanted]


def _finish(poll: Poll, page: HistoryPage, began: datetime) -> None:
    connection, calls = poll.connection, _read(poll.connection, page)
    take_calls(connection, calls, history=poll.is_history)
    if poll.failures:
        Notice.objects.filter(workspace=connection.workspace, topic=notice_topic(connection)).delete()
    unsettled = [call.started_at for call in calls if _is_unsettled(call, began)]
    holds = [max(hold, began - LONGEST_HOLD) for hold in (page.oldest_unfinished, *unsettled) if hold]
    poll.next_since = min([poll.next_since or began, *holds])
    poll.cursor = page.next_cursor
    if poll.cursor is not None:
        poll.release(due_in=timedelta())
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


def _read(connection: Connection, page: HistoryPage) -> list[Transcript]:
    """One unreadable call is kept for replay, and does not hold up the rest."""
    calls = []
    for payload in page.payloads:
        try:
            calls.append(read_payload(payload, connection.source))
        except InvalidCall as error:
            keep(connection, json.dumps(payload).encode(), error=cause_of(error))
            connection.note_error(f"A call could not be read. {cause_of(error)}")
    return [call for call in calls if call]


def _note_failure(poll: Poll, setback: Setback) -> None:
    connection, cause = poll.connection, setback.__cause__
    poll.stuck_on = storable(cause.call_id) if isinstance(cause, PullError) else ""
    if poll.failures % 3 == 0 and not is_down(setback):
        # The cursor may have expired, so the pass starts again.
        poll.cursor = None
    poll.save(update_fields=["stuck_on", "cursor"])
    connection.note_error(str(setback))
    if poll.failures >= FAILURES_BEFORE_TELLING:
        tell_admins(
            workspace=connection.workspace,
            topic=notice_topic(connection),
            subject=f"No calls are arriving from “{connection}”",
            body=f"{setback} CallQA keeps trying, and will catch up from where it stopped. See Connections.",
        )
