"""LiveKit Agents: a session report, or a chat history wrapped with an id. Python and Node spellings both work."""

from itertools import pairwise
from typing import Any

from cohorts.calls.platforms.description import SECRET_IN_ENVIRONMENT, SetupStep, Source, Webhook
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
from cohorts.calls.plausibility import word_count
from cohorts.calls.transcript import EndKind, InvalidCall, Role

ROLES: dict[str, Role] = {"assistant": "agent", "user": "caller"}
# The voice detector ends a turn only after a silence, so a new one cannot start sooner than this.
SHORTEST_PAUSE = 0.1
SLOWEST_SECONDS_PER_WORD, SLACK_SECONDS = 1.5, 2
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
        # A history alone may have been written without its function calls.
        "tools_recorded": True if "chat_history" in payload else None,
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
    turns = dialogue.finish()
    _forget_stale_times([turn for turn in turns if turn["text"]])
    return turns


def _forget_stale_times(turns: list[Json]) -> None:
    """When its voice detector misses a turn's start or end, LiveKit keeps the time from the caller's turn before."""
    earlier_end, is_stale = 0.0, False
    for before, turn in pairwise([{}, *turns]):
        start, end = turn["start"], turn["end"]
        if turn["role"] == "agent":
            # The latency counts from the caller's end, and is no truer than that.
            turn["latency_seconds"], is_stale = None if is_stale else turn["latency_seconds"], False
            continue
        is_stale = (start is not None and end is None) or (end is not None and end <= earlier_end)
        if is_stale:
            turn["end"] = None
        if start is not None and before.get("role") == "agent" and start < (before["start"] or 0):
            longest = SLACK_SECONDS + SLOWEST_SECONDS_PER_WORD * word_count([turn["text"]])
            is_carried_over = earlier_end and start <= earlier_end + SHORTEST_PAUSE
            if is_carried_over or (end or start) - start > longest:
                turn["start"] = None
        earlier_end = turn["end"] or earlier_end


SNIPPET = """import os

import aiohttp


async def send_to_callqa(ctx):
    async with aiohttp.ClientSession(raise_for_status=True) as http:
        await http.post(
            "$url",
            headers={"X-API-Key": os.environ["CALLQA_SECRET"]},
            json=ctx.make_session_report().to_dict(),
        )"""
STEPS = (
    SECRET_IN_ENVIRONMENT,
    SetupStep("Pass this function as `@server.rtc_session(on_session_end=send_to_callqa)`.", SNIPPET),
    SetupStep('To have the prompt\'s variables checked too, add `"metadata": {"variables": {...}}` to the report.'),
)
SOURCE = Source(
    "LiveKit", "job_id", recognises, read, KINDS.get, own_fields=frozenset(), may_be_bare=True, webhook=Webhook(STEPS)
)
