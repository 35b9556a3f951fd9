"""Storing the calls that a connection brings, and accounting for those that it does not store.

Call these while holding the connection.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.calls.platforms.api import PullError
from cohorts.calls.platforms.history import CallRef
from cohorts.calls.sides import swapped
from cohorts.calls.store import as_stored, other_calls
from cohorts.calls.transcript import Transcript
from qaproject.common import bulk, locks
from scoring.intake.connections import arrivals
from scoring.intake.connections.models import CallOrigin, Connection, LeftOutCall, Waiting
from scoring.intake.deleted_calls import call_key, deleted_ids, is_expired, still_wanted
from scoring.intake.ingest import receive_calls

# Within one connection an id stands for one call, unless two events date it further apart than this.
SAME_CALL_WITHIN = timedelta(hours=1)


@dataclass(frozen=True)
class Brought:
    """With a `fault`, either the call could not be fetched or some of what its agent knew."""

    ref: CallRef
    call: Transcript | None
    fault: PullError | None = None


def take(connection: Connection, brought: Collection[Brought], *, history: bool = False) -> None:
    workspace, selection = connection.workspace, connection.selection
    deleted = deleted_ids(workspace, (each.ref.id for each in brought if each.fault))
    calls, left_out, done = [], [], []
    for each in brought:
        is_out = each.call and (is_expired(workspace, each.call.started_at) or selection.never_takes(each.call))
        call = each.call if each.call and not is_out and selection.takes(each.call) else None
        if call:
            calls.append(swapped(call) if connection.swap_sides else call)
        # The missing details may hold the very name or variable that selects the call.
        if each.fault and not is_out and each.ref.id not in deleted:
            arrivals.fetch_again(connection, each.ref, Waiting.DETAILS if call else Waiting.CALL, str(each.fault))
            continue
        done.append(each.ref.id)
        if each.call and not call:
            left_out.append(each.call.external_id)
    arrivals.stop_fetching(connection, done)
    leave_out(connection, left_out)
    store(connection, calls, history=history)


def leave_out(connection: Connection, external_ids: Collection[str]) -> None:
    """A call is listed or delivered several times, so the hash of its id is kept for a while to count it once."""
    marks = [
        LeftOutCall(workspace_id=connection.workspace_id, connection=connection, key=call_key(each))
        for each in external_ids
    ]
    if marks and (count := len(bulk.insert(marks, skip_existing=True))):
        Connection.objects.filter(pk=connection.pk).update(calls_left_out=F("calls_left_out") + count)


def store(connection: Connection, calls: Sequence[Transcript], *, history: bool = False) -> None:
    workspace, now = connection.workspace, timezone.now()
    row = Connection.objects.filter(pk=connection.pk)
    row.update(last_contact_at=now)
    if not calls:
        return
    # Two connections that bring one id at the same moment must see each other's call.
    locks.hold(f"connection-calls:{workspace.pk}")
    placed = _under_free_ids(connection, calls)
    wanted = still_wanted(workspace, [call for _, call in placed])
    stored = receive_calls(workspace=workspace, transcripts=wanted, history=history)
    platform_ids = {call.external_id: platform_id for platform_id, call in placed}
    held = Call.objects.filter(workspace=workspace, external_id__in=[call.external_id for call in wanted])
    origins = [
        CallOrigin(workspace=workspace, connection=connection, call_id=pk, platform_id=platform_ids[external_id])
        for pk, external_id in held.values_list("pk", "external_id")
    ]
    CallOrigin.objects.bulk_create(origins, ignore_conflicts=True)
    if changed := stored.created + stored.updated:
        row.update(calls_received=F("calls_received") + len(stored.created))
        newest = max(changed, key=lambda call: call.started_at)
        if history:
            row = row.exclude(last_call__started_at__gt=newest.started_at)
        row.update(last_call=newest, last_call_at=now)


def _under_free_ids(connection: Connection, calls: Sequence[Transcript]) -> list[tuple[str, Transcript]]:
    """Each call's id on the platform, and the call under an id that no different call has. The rest are held back."""
    workspace, placed = connection.workspace, []
    own = connection.origins.filter(platform_id__in=[call.external_id for call in calls])
    starts = dict(own.values_list("call__external_id", "call__started_at"))
    doubtful = []
    for call in calls:
        known_start = starts.get(call.external_id)
        if known_start and abs(known_start - (call.started_at or known_start)) < SAME_CALL_WITHIN:
            placed.append((call.external_id, call))
        else:
            doubtful.append(call)
    second_ids = [_second_id(connection, call) for call in doubtful] if connection.keeps_both else []
    # A call that was once kept under its second id stays there, even after the first is free again.
    in_use = starts.keys() | deleted_ids(workspace, second_ids)
    for call, other in zip(doubtful, other_calls(workspace, doubtful), strict=True):
        second_id = _second_id(connection, call) if other or connection.keeps_both else ""
        if connection.keeps_both and (other or second_id in in_use):
            placed.append((call.external_id, call.model_copy(update={"external_id": second_id})))
        elif other:
            arrivals.hold_back(connection, call, second_id)
        else:
            placed.append((call.external_id, call))
    return placed


def _second_id(connection: Connection, call: Transcript) -> str:
    """The same for every delivery of the call."""
    if call.started_at:
        return f"{call.external_id[:230]}@{call.started_at:%Y%m%dT%H%M%SZ}"
    words = " ".join(turn.text for turn in as_stored(connection.workspace, call).turns)
    return f"{call.external_id[:230]}@{hashlib.sha256(words.encode()).hexdigest()[:12]}"
