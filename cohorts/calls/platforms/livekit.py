"""LiveKit Agents: a session report, or a chat history wrapped with an id. Python and Node spellings both work."""

from typing import Any

from cohorts.calls.platforms.payload import (
    Json,
    at,
    elapsed,
    epoch,
    flag,
    iso,
    known,
    label,
    listed,
    number,
    rows,
    section,
    text,
)
from cohorts.calls.platforms.turns import TurnBuilder, latency
from cohorts.calls.transcript import EndKind, InvalidCall, Role

ROLES: dict[str, Role] = {"assistant": "agent", "user": "caller"}
KINDS = {
    "participant_disconnected": EndKind.CALLER_HANGUP,
    # The "user" here is the developer, whose code closed the session.
    "user_initiated": EndKind.AGENT_HANGUP,
    "task_completed": EndKind.COMPLETED,
    "completed": EndKind.COMPLETED,
    "job_shutdown": EndKind.COMPLETED,
    "error": EndKind.ERROR,
}


def recognises(payload: Json) -> bool:
    kinds = {text(item, "type") for item in listed(payload, "items")}
    return "chat_history" in payload or bool(kinds & {"message", "agent_handoff", "function_call"})


def read(payload: Json) -> Json:
    history = section(payload, "chat_history") or payload
    if "items" not in history:
        raise InvalidCall({"chat_history": ["Send a session report, or a history's `items` with an `external_id`."]})
    items = rows(history, "items")
    ended, duration = epoch(payload, "timestamp"), number(payload, "duration_ms", per=1000)
    started = epoch(payload, "audio_recording_started_at")
    if started is None and ended and duration and 0 < duration < ended:
        started = ended - duration
    if started is None:
        moments = [moment for item in items for moment in (_speech_times(item)[0], _created(item))]
        started = min(filter(None, moments), default=None)
    closes = [label(event, "reason") for event in listed(payload, "events") if at(event, "type") == "close"]
    reason = closes[-1] if closes else label(payload, "close_reason")
    prompts = [text(item, "instructions") for item in items if item.get("type") == "agent_config_update"]
    prompts += [_words(item) for item in items if item.get("role") in ("system", "developer")]
    return {
        "external_id": text(payload, "job_id"),
        "agent": label(payload, "agent_name"),
        "started_at": iso(started),
        "duration_seconds": duration or elapsed(started, ended),
        "disconnection_reason": reason,
        "disconnection_kind": KINDS.get(reason.lower().removeprefix("cr_")),
        "instructions": "\n\n".join(dict.fromkeys(filter(None, prompts))),
        "metadata": known(room=text(payload, "room"), tags=listed(payload, "tags")),
        "turns": _turns(items, started),
    }


def _either(item: Json, python_name: str, node_name: str) -> Any:
    return item.get(python_name, item.get(node_name))


def _created(item: Json) -> float | None:
    return epoch(_either(item, "created_at", "createdAt"))


def _speech_times(item: Json) -> tuple[float | None, float | None]:
    """Only the metrics time speech: a caller's message is created after they have stopped."""
    metrics = section(item, "metrics")
    return (
        epoch(_either(metrics, "started_speaking_at", "startedSpeakingAt")),
        epoch(_either(metrics, "stopped_speaking_at", "stoppedSpeakingAt")),
    )


def _words(item: Json) -> str:
    parts = (text(part) or text(part, "transcript") for part in listed(item, "content"))
    return text(item, "content") or " ".join(filter(None, parts))


def _turns(items: list[Json], started: float | None) -> list[Json]:
    dialogue = TurnBuilder()
    # The first handoff only names the starting agent, so a lone one is no flow.
    has_flow = sum(item.get("type") == "agent_handoff" for item in items) > 1
    for item in items:
        kind, key = text(item, "type") or "message", text(_either(item, "call_id", "callId"))
        if kind == "message" and text(item, "role") in ROLES:
            start, end = _speech_times(item)
            dialogue.say(
                ROLES[item["role"]],
                _words(item),
                start=elapsed(started, start),
                end=elapsed(started, end),
                interrupted=flag(item, "interrupted"),
                latency_seconds=latency(number(_either(section(item, "metrics"), "e2e_latency", "e2eLatency"))),
            )
        elif kind == "function_call":
            dialogue.invoke(key, text(item, "name"), _either(item, "arguments", "args"))
        elif kind == "function_call_output":
            error = flag(_either(item, "is_error", "isError"))
            dialogue.answer(key, item.get("output"), name=text(item, "name"), error=error)
        elif kind == "agent_handoff" and has_flow:
            dialogue.enter(label(_either(item, "new_agent_id", "newAgentId")))
    return dialogue.finish()
