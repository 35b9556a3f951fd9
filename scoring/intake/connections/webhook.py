"""A connection's public address. A delivery is verified, stored and answered; a worker reads it."""

from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from cohorts.calls.platforms.history import CallRef
from cohorts.calls.platforms.sources import read_payload
from cohorts.calls.transcript import InvalidCall
from qaproject.celery import wake
from qaproject.common import rate_limits
from qaproject.common.api import measure_chunked_body
from qaproject.common.leases import Setback
from scoring.intake.connections import calls, inbox
from scoring.intake.connections.arrivals import keep
from scoring.intake.connections.models import Connection, Method

LISTENING = "CallQA is listening. Deliveries are sent to this address by POST."
NO_SECRET = "A delivery was refused, because this connection has no secret yet."
UNVERIFIED = "A delivery was refused: its signature or token does not match the secret, or it was signed too long ago."


@csrf_exempt
@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def receive(request: HttpRequest, connection_id: UUID) -> JsonResponse:
    listening = Connection.objects.filter(method=Method.WEBHOOK, workspace__deleted_at=None)
    connection = listening.filter(pk=connection_id).defer("api_key").first()
    if connection is None:
        return JsonResponse({"detail": "There is no such connection."}, status=404)
    if request.method != "POST":
        return JsonResponse({"detail": LISTENING})
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    measure_chunked_body(request)
    if len(body := request.read(limit + 1)) > limit:
        return _refuse(connection, 413, f"A delivery was refused, because it is larger than {limit // 2**20} MB.")
    if not connection.webhook.verify(body, request.headers, connection.webhook_secret, timezone.now()):
        return _refuse(connection, 401, UNVERIFIED if connection.webhook_secret else NO_SECRET)
    if wait := rate_limits.spend(f"deliveries:{connection.pk}", limit=settings.INGEST_CALLS_PER_MINUTE):
        refusal = _refuse(connection, 429, "A delivery was refused, because too many came in one minute.")
        refusal["Retry-After"] = wait
        return refusal
    if not _drop_if_left_out(connection, body):
        named = request.headers.get(connection.webhook.id_header, "").strip()[:40] if connection.gets_notices else ""
        keep(connection, body, external_id=named if named.isdecimal() else "")
        wake(inbox.TASK)
    return JsonResponse({"detail": "Received."})


def _drop_if_left_out(connection: Connection, body: bytes) -> bool:
    """Another client's call never reaches the database, even for the moment that it would wait to be read."""
    if not (selection := connection.selection) or connection.gets_notices:
        return False
    try:
        call = read_payload(inbox.parsed(body), connection.source)
    except (InvalidCall, Setback):
        return False
    pull = connection.platform.pull
    # What the key fetches may be the very name or variable that selects the call.
    has_details = pull and pull.details and connection.api_key
    if call and (selection.takes(call) or (has_details and not selection.never_takes(call))):
        return False
    with transaction.atomic():
        if connection.hold():
            calls.take(connection, [calls.Brought(CallRef(call.external_id), call)] if call else [])
    return True


def _refuse(connection: Connection, status: int, cause: str) -> JsonResponse:
    connection.note_error(cause)
    return JsonResponse({"detail": cause}, status=status)
