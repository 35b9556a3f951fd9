"""Playing a recording that only its connection's key can fetch. It passes through in pieces, and is never stored."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_GET

from cohorts.calls.models import Call
from cohorts.calls.platforms.api import NotFound, PullError, chunks
from cohorts.calls.platforms.history import CallRef
from qaproject.common import rate_limits
from qaproject.workspaces.access import MemberRequest
from scoring.intake.connections.client import platform_api
from scoring.intake.connections.models import CallOrigin

# A browser reads only as fast as it plays, so an open-ended answer would hold a web thread for the whole call.
PIECE_BYTES = 4 * 2**20
MAX_RECORDING_BYTES = 1024 * 2**20
PIECES_PER_MINUTE = 600
ASKED_RANGE = re.compile(r"bytes=(\d{1,15})-(\d{0,15})")
SENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")
AUDIO_TYPE = re.compile(r"audio/[\w.+-]+")


@dataclass(frozen=True)
class AudioPiece:
    content: bytes
    total: int
    content_type: str


def recording_address(call: Call) -> str:
    """What a member's browser can play, or nothing."""
    if (call.readable_recording_url or call.metadata.get("has_audio")) and _keyed_origin(call):
        return reverse("call-recording", args=[call.workspace.slug, call.pk])
    return call.readable_recording_url or ""


@require_GET
def play(request: MemberRequest, call_id: UUID) -> HttpResponseBase:
    call = get_object_or_404(Call.objects.only("agent"), workspace=request.workspace, pk=call_id)
    if (origin := _keyed_origin(call)) is None:
        return redirect("call", request.workspace.slug, call.pk)
    if wait := rate_limits.spend(f"recordings:{request.workspace.pk}", limit=PIECES_PER_MINUTE):
        return _refusal(429, f"Too many recordings are playing. Try again in {wait} s.")
    asked = ASKED_RANGE.fullmatch(request.headers.get("Range", ""))
    start, last = (int(asked[1]), int(asked[2] or MAX_RECORDING_BYTES)) if asked else (0, MAX_RECORDING_BYTES)
    ref = CallRef(origin.platform_id, call.agent)
    try:
        piece = _fetch_piece(origin, ref, start, min(last + 1 - start, PIECE_BYTES)) if start <= last else None
    except NotFound:
        return _refusal(404, f"{origin.connection.platform.label} has no recording of this call, or no longer has it.")
    except PullError as error:
        return _refusal(416 if error.status == 416 else 502, str(error))
    if piece is None or not piece.content:
        return _refusal(416, "The recording has no such part.")
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, no-store", "Content-Type": piece.content_type}
    if not asked:
        return StreamingHttpResponse(_whole(origin, ref, piece), headers=headers | {"Content-Length": str(piece.total)})
    headers["Content-Range"] = f"bytes {start}-{start + len(piece.content) - 1}/{piece.total}"
    return HttpResponse(piece.content, status=206, headers=headers)


def _keyed_origin(call: Call) -> CallOrigin | None:
    """Only a connection that brought the call: with any other, a made-up id would reach the rest of the account."""
    for origin in CallOrigin.objects.filter(call=call).select_related("connection").order_by("pk"):
        pull = origin.connection.platform.pull
        if pull and pull.recording and origin.connection.api_key:
            return origin
    return None


def _fetch_piece(origin: CallOrigin, ref: CallRef, start: int, size: int) -> AudioPiece:
    find = origin.connection.api.recording
    with platform_api(origin.connection) as api:
        if not (address := find and find(api, ref)):
            raise NotFound
        headers = {"Range": f"bytes={start}-{start + size - 1}", "Accept-Encoding": "identity"}
        with api.open(address, headers=headers) as response:
            # A server that knows no ranges sends the whole file, from which the piece is cut.
            sent = SENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
            position, total = (int(sent[1]), int(sent[2])) if sent else (0, 0)
            if position > start:
                raise PullError("The platform sent another part of the recording than was asked for.")
            if not sent and "Content-Encoding" not in response.headers:
                total = int(response.headers.get("Content-Length", 0))
            content = bytearray()
            for chunk in chunks(response, MAX_RECORDING_BYTES):
                content += chunk[max(start - position, 0) : max(start + size - position, 0)]
                position += len(chunk)
                if total and position >= start + size:
                    break
    # Any other type, such as a page, must not be served from this site's origin.
    audio = AUDIO_TYPE.match(response.headers.get("Content-Type", ""))
    return AudioPiece(bytes(content), total or position, audio[0] if audio else "application/octet-stream")


def _whole(origin: CallOrigin, ref: CallRef, piece: AudioPiece) -> Iterator[bytes]:
    position = 0
    while piece.content:
        yield piece.content
        if (position := position + len(piece.content)) >= piece.total:
            return
        piece = _fetch_piece(origin, ref, position, PIECE_BYTES)


def _refusal(status: int, cause: str) -> HttpResponse:
    return HttpResponse(cause, status=status, content_type="text/plain; charset=utf-8")
