"""Storing what a connection brings: calls at once, and other bodies to be read later."""

import hashlib
import json
import re
from collections.abc import Collection
from contextlib import suppress

from django.db.models import F
from django.utils import timezone

from cohorts.calls.masking import mask_text
from cohorts.calls.transcript import Transcript, storable
from scoring.intake.connections.models import Arrival, Connection
from scoring.intake.deleted_calls import call_key, still_wanted
from scoring.intake.ingest import receive_calls

MAX_IDS = 1000
ID_VALUE = rb'"\s{0,40}:\s{0,40}("(?:[^"\\]|\\.){1,600}"|\d{1,40})'


def take_calls(connection: Connection, calls: Collection[Transcript], *, history: bool = False) -> None:
    """Call while holding the connection."""
    workspace, now = connection.workspace, timezone.now()
    stored = receive_calls(workspace=workspace, transcripts=still_wanted(workspace, calls), history=history)
    row = Connection.objects.filter(pk=connection.pk)
    row.update(last_contact_at=now, calls_received=F("calls_received") + len(stored.created))
    if changed := stored.created + stored.updated:
        newest = max(changed, key=lambda call: call.started_at)
        if history:
            row = row.exclude(last_call__started_at__gt=newest.started_at)
        row.update(last_call=newest, last_call_at=now)


def keep(connection: Connection, body: bytes, *, run_id: str = "", error: str = "") -> None:
    """With an `error`, the body waits for a replay. The same body is kept once."""
    arrival = Arrival(
        workspace_id=connection.workspace_id,
        connection=connection,
        body=body,
        size=len(body),
        digest=hashlib.sha256(run_id.encode() + body).hexdigest(),
        run_id=run_id,
        call_keys=[call_key(each) for each in _ids_in(connection, body, run_id)],
        due_at=None if error else timezone.now(),
        error=error,
    )
    Arrival.objects.bulk_create([arrival], ignore_conflicts=True)


def _ids_in(connection: Connection, body: bytes, run_id: str) -> set[str]:
    """Whatever may be a call's id, found without parsing, so that deleting a call finds even a broken body."""
    field = "workflow_run_id" if connection.gets_notices else connection.platform.id_field.rpartition(".")[2]
    ids = {run_id} - {""}
    for found in re.finditer(b'"(?:external_id|%s)%s' % (field.encode(), ID_VALUE), body):
        with suppress(ValueError):
            ids.add(storable(str(json.loads(found[1]))))
        if len(ids) >= MAX_IDS:
            break
    return ids


def cause_of(error: Exception) -> str:
    """A message is kept in the clear, and may name a part of the body."""
    return mask_text(storable(str(error)[:2000]), phones=True, emails=True)[:500]
