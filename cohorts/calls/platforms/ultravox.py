"""Ultravox: a call object or `call.ended` webhook, its list of messages, or the two together."""

from cohorts.calls.platforms.api import segment
from cohorts.calls.platforms.description import Source
from cohorts.calls.platforms.payload import (
    Json,
    at,
    elapsed,
    epoch,
    iso,
    known,
    label,
    listed,
    number,
    rows,
    section,
    text,
)
from cohorts.calls.platforms.turns import TurnBuilder
from cohorts.calls.transcript import EndKind, InvalidCall, Role

PREFIX = "MESSAGE_ROLE_"
ROLES: dict[str, Role] = {"AGENT": "agent", "USER": "caller"}
FINISHED_EVENTS = {"", "call.ended", "call.billed"}
KINDS = {
    "hangup": EndKind.CALLER_HANGUP,
    "agent_hangup": EndKind.AGENT_HANGUP,
    "unjoined": EndKind.NO_ANSWER,
    "timeout": EndKind.TIME_LIMIT,
    "connection_error": EndKind.ERROR,
    "system_error": EndKind.ERROR,
}


def recognises(payload: Json) -> bool:
    call, page = section(payload, "call") or payload, section(payload, "messages") or payload
    first = (listed(page, "results") or listed(page, "messages"))[:1]
    is_call = "callId" in call and any(mark in call for mark in ("joined", "joinUrl", "systemPrompt"))
    return is_call or any(text(message, "role").startswith(PREFIX) for message in first)


def read(payload: Json) -> Json | None:
    call, page = section(payload, "call") or payload, section(payload, "messages") or payload
    if text(payload, "event") not in FINISHED_EVENTS or ("ended" in call and not call["ended"]):
        return None
    if page.get("next") or page.get("previous"):
        raise InvalidCall({"results": ["This is one page of the call's messages. Send them all in one list."]})
    messages = rows(page, "results") or rows(page, "messages")
    call_id, joined, reason = text(call, "callId"), epoch(call, "joined"), label(call, "endReason")
    agent_name = text(call, "agent", "name")
    return {
        "external_id": call_id or text(payload, "external_id"),
        "agent": label(payload, "agent") or label(call, "agentId") or label(call, "agent", "agentId"),
        "started_at": iso(joined or epoch(call, "created")),
        "duration_seconds": elapsed(joined, epoch(call, "ended")),
        "disconnection_reason": reason,
        "disconnection_kind": KINDS.get(reason),
        "trace_url": f"https://app.ultravox.ai/calls/{segment(call_id)}" if call_id else None,
        "instructions": text(call, "systemPrompt"),
        "extracted": known(call_summary=text(call, "summary") or text(call, "shortSummary")),
        "metadata": {
            **section(call, "metadata"),
            **section(payload, "metadata"),
            **known(
                agent_name=agent_name,
                variables=section(call, "templateContext") or section(call, "requestContext", "templateContext"),
            ),
        },
        "tools_recorded": True if messages else None,
        "turns": _turns(messages),
    }


def _seconds(message: Json, edge: str) -> float | None:
    span = section(message, "timespan") or section(message, "wallClockTimespan")
    return number(text(span, edge).removesuffix("s"))


def _turns(messages: list[Json]) -> list[Json]:
    dialogue = TurnBuilder()
    is_spoken = any(at(message, "medium") == "MESSAGE_MEDIUM_VOICE" for message in messages)
    for message in messages:
        role, words = text(message, "role").removeprefix(PREFIX), text(message, "text")
        key, name = text(message, "invocationId"), text(message, "toolName")
        if role == "TOOL_CALL":
            dialogue.invoke(key, name, words)
        elif role == "TOOL_RESULT":
            dialogue.answer(key, words, name=name, error=True if text(message, "errorDetails") else None)
        elif role == "USER" and is_spoken and message.get("medium") == "MESSAGE_MEDIUM_TEXT":
            # Text in a voice call comes from Ultravox or the developer, as the prompt to greet does.
            dialogue.note("context", words)
        elif role in ROLES:
            dialogue.say(ROLES[role], words, start=_seconds(message, "start"), end=_seconds(message, "end"))
    return dialogue.finish()


OWN_FIELDS = frozenset({"external_id", "agent", "metadata"})
SOURCE = Source("Ultravox", "callId", recognises, read, own_fields=OWN_FIELDS, may_be_bare=True)
