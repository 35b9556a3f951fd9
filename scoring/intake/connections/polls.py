"""Pulling calls a page at a time. Polls take turns, and a page counts only while its lease still stands."""

import json
import logging
from collections.abc import Iterable
from copy import copy
from datetime import datetime, timedelta
from functools import partial
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.calls.platforms.history import HistoryPage, Outage, PullError, RateLimited
from cohorts.calls.platforms.sources import read_payload
from cohorts.calls.transcript import InvalidCall, Transcript, storable
from qaproject.workspaces.models import Notice
from qaproject.workspaces.notices import tell_admins
from scoring.intake.connections.arrivals import cause_of, keep, take_calls
from scoring.intake.connections.client import MAX_PAGE_SECONDS, internal_error, lease_time, platform_client, wait_after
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
logger = logging.getLogger(__name__)


def poll_next() -> bool:
    """Fetches one page for the poll that has waited longest. Returns whether any was due."""
    poll = _claim()
    if poll is None:
        return False
    try:
        with platform_client(poll.connection) as client:
            wanted = partial(_wanted, poll)
            page = poll.connection.api.fetch_page(client, since=poll.since, cursor=poll.cursor, wanted=wanted)
        _finish(copy(poll), page)
    except PullError as error:
        _fail(poll, error, str(error), stuck_on=storable(error.call_id))
    except Exception as error:
        logger.exception("Connection %s could not be polled.", poll.connection_id)
        _fail(poll, error, internal_error(error))
    return True


def notice_topic(connection: Connection) -> str:
    return f"connection-failing:{connection.pk}"


@transaction.atomic
def _claim() -> Poll | None:
    now = timezone.now()
    due = Poll.objects.filter(due_at__lte=now, connection__paused=False).order_by("due_at")
    due = due.select_related("connection__workspace").defer(*SECRETS)
    if poll := due.select_for_update(skip_locked=True, of=["self"]).first():
        poll.lease, poll.due_at = uuid4(), now + max(lease_time(), timedelta(seconds=MAX_PAGE_SECONDS))
        poll.began_at = poll.began_at or now
        poll.save(update_fields=["lease", "due_at", "began_at"])
    return poll


def _wanted(poll: Poll, listed: Iterable[str]) -> list[str]:
    """The overlap lists a call many times, and most platforms take a request to fetch it."""
    workspace, ids = poll.connection.workspace, [storable(each) for each in listed]
    unwanted = deleted_ids(workspace, ids) | set(poll.skipped)
    if poll.covered_until:
        settled = Call.objects.filter(workspace=workspace, received_at__lt=poll.covered_until - SETTLING)
        unwanted.update(settled.filter(external_id__in=ids).values_list("external_id", flat=True))
    return [each for each in ids if each not in unwanted]


def _still_leased(poll: Poll) -> bool:
    return poll.connection.hold() and Poll.objects.filter(pk=poll.pk, lease=poll.lease).select_for_update().exists()


@transaction.atomic
def _finish(poll: Poll, page: HistoryPage) -> None:
    if not _still_leased(poll):
        return
    connection, calls = poll.connection, _read(poll.connection, page)
    take_calls(connection, calls, history=poll.is_history)
    if poll.failures:
        Notice.objects.filter(workspace=connection.workspace, topic=notice_topic(connection)).delete()
    began = poll.began_at or timezone.now()
    unsettled = [call.started_at for call in calls if _is_unsettled(call, began)]
    holds = [max(hold, began - LONGEST_HOLD) for hold in (page.oldest_unfinished, *unsettled) if hold]
    poll.next_since = min([poll.next_since or began, *holds])
    poll.cursor, poll.lease, poll.failures, poll.due_at = page.next_cursor, None, 0, timezone.now()
    if poll.cursor is None and poll.is_history:
        poll.delete()
        finish_history(workspace=connection.workspace)
        return
    if poll.cursor is None:
        poll.since = max(poll.since, poll.next_since - OVERLAP)
        poll.covered_until, poll.began_at, poll.next_since = began, None, None
        # Half a beat, so that the next beat finds it due.
        poll.due_at += timedelta(seconds=settings.SWEEP_SECONDS / 2)
    poll.save()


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


@transaction.atomic
def _fail(poll: Poll, error: Exception, message: str, stuck_on: str = "") -> None:
    connection, row = poll.connection, Poll.objects.filter(pk=poll.pk)
    if not _still_leased(poll):
        return
    failures = poll.failures + 1
    row.update(lease=None, failures=failures, stuck_on=stuck_on, due_at=timezone.now() + wait_after(error, failures))
    if failures % 3 == 0 and not isinstance(error, Outage | RateLimited):
        # The cursor may have expired, so the pass starts again.
        row.update(cursor=None)
    connection.note_error(message)
    if failures >= FAILURES_BEFORE_TELLING:
        tell_admins(
            workspace=connection.workspace,
            topic=notice_topic(connection),
            subject=f"No calls are arriving from “{connection}”",
            body=f"{message} CallQA keeps trying, and will catch up from where it stopped. See Connections.",
        )
