"""What waits in a connection's inbox: bodies to read, calls to fetch again, and calls whose id is taken."""

import hashlib
import json
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from cohorts.calls.masking import mask_text
from cohorts.calls.platforms.history import CallRef
from cohorts.calls.store import as_stored
from cohorts.calls.transcript import Transcript, storable
from qaproject.workspaces.notices import tell_admins, withdraw_notice
from scoring.intake.connections.models import FIRST_WAIT, TO_FETCH, Arrival, Connection, Waiting
from scoring.intake.deleted_calls import call_key

MAX_IDS = 1000
ID_VALUE = rb'"\s{0,40}:\s{0,40}("(?:[^"\\]|\\.){1,600}"|\d{1,40})'
ID_TAKEN = "A different call in this workspace already has this id."
NOT_ENDED = "The platform says that it is still going on."


def keep(connection: Connection, body: bytes, *, external_id: str = "", error: str = "") -> None:
    """With an `error`, the body waits for a replay. The same body is kept once."""
    arrival = _arrival(connection, Waiting.DELIVERY, body, external_id, error, identity=body)
    arrival.call_keys = [call_key(each) for each in _ids_in(connection, body, external_id)]
    arrival.due_at = None if error else timezone.now()
    Arrival.objects.bulk_create([arrival], ignore_conflicts=True)


def fetch_again(connection: Connection, ref: CallRef, kind: Waiting, error: str) -> None:
    """Keeps only what it takes to ask for the call. One that is already waiting keeps its place and its tries."""
    _put(_to_fetch(connection, ref, kind, error), "kind", "error")
    connection.note_error(f"{kind.label}. {error}")


def await_end(connection: Connection, refs: Collection[CallRef]) -> None:
    """For calls that are still going on, and that the polls will list no more. That is no error of the connection."""
    waiting = [_to_fetch(connection, ref, Waiting.UNFINISHED, NOT_ENDED) for ref in refs]
    Arrival.objects.bulk_create(waiting, ignore_conflicts=True)


def ref_in(arrival: Arrival) -> CallRef:
    return CallRef(arrival.external_id, json.loads(bytes(arrival.body)))


def stop_fetching(connection: Connection, external_ids: Collection[str]) -> None:
    if external_ids and connection.arrivals.filter(kind__in=TO_FETCH, external_id__in=external_ids).delete()[0]:
        clear_notice_if_whole(connection)


def hold_back(connection: Connection, call: Transcript, other_id: str) -> None:
    """The call waits, masked, for an admin to say whether it is to be kept as `other_id`."""
    body = as_stored(connection.workspace, call).model_dump_json(exclude_defaults=True).encode()
    arrival = _arrival(connection, Waiting.CLASH, body, call.external_id, ID_TAKEN, identity=other_id.encode())
    arrival.due_at = None
    _put(arrival, "body", "size")
    tell_of_gaps(connection, f"A call came with the id {call.external_id}. {ID_TAKEN} Nothing was overwritten.")


def tell_of_gaps(connection: Connection, cause: str) -> None:
    tell_admins(
        workspace=connection.workspace,
        topic=gaps_topic(connection),
        subject=f"Some calls from “{connection}” need attention",
        body=f"{cause} See Connections.",
    )


def clear_notice_if_whole(connection: Connection) -> None:
    if not connection.arrivals.exclude(kind=Waiting.DELIVERY).exclude(error=NOT_ENDED).exists():
        withdraw_notice(connection.workspace_id, gaps_topic(connection))


def gaps_topic(connection: Connection) -> str:
    return f"connection-gaps:{connection.pk}"


def cause_of(error: Exception) -> str:
    """A message is kept in the clear, and may name a part of the body."""
    return mask_text(storable(str(error)[:2000]), phones=True, emails=True)[:500]


def _to_fetch(connection: Connection, ref: CallRef, kind: Waiting, error: str) -> Arrival:
    arrival = _arrival(
        connection, kind, json.dumps(ref.agent).encode(), storable(ref.id)[:255], error, identity=b"fetch"
    )
    arrival.due_at = timezone.now() + timedelta(seconds=FIRST_WAIT)
    return arrival


def _arrival(
    connection: Connection, kind: Waiting, body: bytes, external_id: str, error: str, *, identity: bytes
) -> Arrival:
    return Arrival(
        workspace_id=connection.workspace_id,
        connection=connection,
        kind=kind,
        body=body,
        size=len(body),
        digest=hashlib.sha256(external_id.encode() + identity).hexdigest(),
        external_id=external_id,
        # Deleting the call that has a clashing id must not take the other one with it.
        call_keys=[] if kind == Waiting.CLASH else [call_key(external_id)],
        error=error,
    )


def _put(arrival: Arrival, *renewed: str) -> None:
    Arrival.objects.bulk_create(
        [arrival], update_conflicts=True, unique_fields=["connection", "digest"], update_fields=renewed
    )


def _ids_in(connection: Connection, body: bytes, external_id: str) -> set[str]:
    """Whatever may be a call's id, found without parsing, so that deleting a call finds even a broken body."""
    field = (connection.webhook.id_field if connection.gets_notices else connection.platform.id_field).split(".")[-1]
    ids = {external_id} - {""}
    for found in re.finditer(b'"(?:external_id|%s)%s' % (field.encode(), ID_VALUE), body):
        with suppress(ValueError):
            ids.add(storable(str(json.loads(found[1]))))
        if len(ids) >= MAX_IDS:
            break
    return ids
