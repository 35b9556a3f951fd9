"""Bland: a call's details from the REST API, which its post-call webhook also sends."""

from cohorts.calls.platforms.api import segment
from cohorts.calls.platforms.description import COMMON_FIELDS, Source
from cohorts.calls.platforms.payload import Json, epoch, flag, iso, known, label, link, number, rows, section, text
from cohorts.calls.platforms.turns import TurnBuilder, flat_rows
from cohorts.calls.transcript import EndKind, Role

ROLES: dict[str, Role] = {"assistant": "agent", "robot": "agent", "user": "caller"}
ACTION = "agent-action"
UNANSWERED = {"no-answer", "busy", "canceled"}
HUNG_UP = {"USER": EndKind.CALLER_HANGUP, "ASSISTANT": EndKind.AGENT_HANGUP}


def recognises(payload: Json) -> bool:
    marks = ("concatenated_transcript", "queue_status", "corrected_duration", "call_ended_by")
    spoken = payload.get("transcripts")
    has_rows = isinstance(spoken, list) and bool(spoken) and bool(text(spoken[0], "user"))
    return bool(payload.keys() & {"call_id", "c_id"}) and (has_rows or any(mark in payload for mark in marks))


def read(payload: Json) -> Json | None:
    # An event that is streamed during the call has a category.
    is_live = payload.get("completed") is False and text(payload, "status") not in {*UNANSWERED, "failed"}
    if is_live or ("category" in payload and not recognises(payload)):
        return None
    call_id, kind = text(payload, "call_id") or text(payload, "c_id"), _kind(payload)
    log = [(text(row, "user").strip().lower(), text(row, "text")) for row in rows(payload, "transcripts")]
    log = log or flat_rows(text(payload, "concatenated_transcript"), [*ROLES, ACTION])
    dialogue = TurnBuilder()
    for speaker, words in log:
        # A row's `created_at` is when it was logged, not when it was spoken.
        if speaker != ACTION:
            dialogue.say(ROLES.get(speaker, "other"), words)
    minutes, seconds = number(payload, "call_length"), number(payload, "corrected_duration")
    started, transferred = epoch(payload, "started_at") or epoch(payload, "created_at"), kind is EndKind.TRANSFER
    return {
        "external_id": call_id,
        "agent": label(payload, "pathway_id") or label(payload, "persona_id"),
        "agent_version": label(payload, "pathway_version"),
        "started_at": iso(started),
        "duration_seconds": seconds or (minutes and round(minutes * 60, 3)),
        "disconnection_reason": label(payload, "error_message") or label(payload, "call_ended_by"),
        "disconnection_kind": kind,
        "voicemail": {"voicemail": True, "human": False}.get(text(payload, "answered_by")),
        "recording_url": link(payload.get("recording_url")),
        "trace_url": f"https://app.bland.ai/dashboard/call-logs/{segment(call_id)}",
        "instructions": text(payload, "task") or text(payload, "request_data", "task"),
        "extracted": {
            **known(call_summary=text(payload, "summary"), disposition=text(payload, "disposition_tag")),
            **section(payload, "analysis"),
        },
        "metadata": {
            **section(payload, "metadata"),
            **known(
                direction={True: "inbound", False: "outbound", None: ""}[flag(payload, "inbound")],
                from_number=text(payload, "from"),
                to_number=text(payload, "to"),
                variables=section(payload, "variables"),
                agent_actions=[words for speaker, words in log if speaker == ACTION],
            ),
        },
        "tools_recorded": False,
        "transfers": [{}] if transferred else [],
        "turns": dialogue.finish(),
    }


def _kind(call: Json) -> EndKind | None:
    answered_by, status = text(call, "answered_by"), text(call, "status")
    if answered_by == "voicemail":
        return EndKind.VOICEMAIL
    if answered_by in UNANSWERED or status in UNANSWERED:
        return EndKind.NO_ANSWER
    if status == "failed" or text(call, "error_message"):
        return EndKind.ERROR
    return EndKind.TRANSFER if text(call, "transferred_to") else HUNG_UP.get(text(call, "call_ended_by").upper())


SOURCE = Source("Bland", "call_id", recognises, read, own_fields=COMMON_FIELDS | {"voicemail"})
