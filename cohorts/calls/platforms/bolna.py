"""Bolna: an execution from the REST API, which its webhook also sends at each change of status."""

from cohorts.calls.platforms.description import Source, kinds_by_reason
from cohorts.calls.platforms.payload import Json, decoded, epoch, flag, iso, known, label, link, number, section, text
from cohorts.calls.platforms.turns import TurnBuilder, flat_rows
from cohorts.calls.transcript import EndKind, Role

ROLES: dict[str, Role] = {"assistant": "agent", "user": "caller"}
# A disconnected call is still being processed, and is sent again as `completed`.
LIVE_STATUSES = {"scheduled", "rescheduled", "queued", "initiated", "ringing", "in-progress", "call-disconnected"}
KINDS = kinds_by_reason(
    {
        EndKind.AGENT_HANGUP: "llm_prompted_hangup",
        EndKind.SILENCE: "inactivity_timeout",
        EndKind.NO_ANSWER: "no-answer busy canceled",
        EndKind.ERROR: "failed error balance-low",
    }
)
HUNG_UP = {"api request": EndKind.AGENT_HANGUP, "error": EndKind.ERROR}
# Bolna names the side by who dialled.
CUSTOMER = {"inbound": "caller", "outbound": "callee"}


def recognises(payload: Json) -> bool:
    marks = ("telephony_data", "answered_by_voice_mail", "conversation_time", "context_details")
    return "agent_id" in payload and any(mark in payload for mark in marks)


def read(payload: Json) -> Json | None:
    if text(payload, "status") in LIVE_STATUSES:
        return None
    phone, context = section(payload, "telephony_data"), section(payload, "context_details")
    transfer = section(payload, "transfer_call_data")
    transfers = [{"succeeded": text(transfer, "status") == "completed"}] if text(transfer, "status") else []
    dialogue = TurnBuilder()
    for speaker, words in flat_rows(text(payload, "transcript"), ROLES):
        dialogue.say(ROLES[speaker], words)
    talked = number(payload, "conversation_duration") or number(payload, "conversation_time")
    return {
        "external_id": text(payload, "id") or text(payload, "execution_id"),
        "agent": label(payload, "agent_id"),
        # A scheduled call is created long before it is dialled.
        "started_at": iso(epoch(payload, "initiated_at") or epoch(payload, "created_at")),
        "duration_seconds": talked or number(phone, "duration"),
        "disconnection_reason": label(phone, "hangup_reason") or label(payload, "error_message"),
        "disconnection_kind": EndKind.TRANSFER if transfers and transfers[0]["succeeded"] else _kind(payload, phone),
        "voicemail": flag(payload, "answered_by_voice_mail"),
        "recording_url": link(phone.get("recording_url")),
        "extracted": known(call_summary=text(payload, "summary")) | section(decoded(payload.get("extracted_data"))),
        "metadata": known(
            direction=text(phone, "call_type"),
            from_number=text(phone, "from_number"),
            to_number=text(phone, "to_number"),
            variables=section(context, "recipient_data") if "recipient_data" in context else context,
        ),
        "tools_recorded": False,
        "transfers": transfers,
        "turns": dialogue.finish(),
    }


def _kind(call: Json, phone: Json) -> EndKind | None:
    if call.get("answered_by_voice_mail") is True:
        return EndKind.VOICEMAIL
    side = text(phone, "hangup_by").lower()
    by_side = EndKind.CALLER_HANGUP if side == CUSTOMER.get(text(phone, "call_type")) else HUNG_UP.get(side)
    return KINDS.get(text(call, "status")) or KINDS.get(text(phone, "hangup_reason")) or by_side


SOURCE = Source("Bolna", "id", recognises, read, KINDS.get)
