"""An OpenAI-style message list, as Pipecat keeps it, wrapped with an id and any other call fields."""

from cohorts.calls.platforms.description import SECRET_IN_ENVIRONMENT, SetupStep, Source, Webhook
from cohorts.calls.platforms.payload import Json, at, decoded, elapsed, epoch, flag, iso, listed, rows, text
from cohorts.calls.platforms.turns import NO_RESULT, STILL_PENDING, TurnBuilder, is_notice
from cohorts.calls.transcript import InvalidCall, Role

ROLES: dict[str, Role] = {"assistant": "agent", "agent": "agent", "bot": "agent", "user": "caller", "caller": "caller"}
TURN_MARKERS = "●◐○✓ \n"
KEYPAD = "DTMF: "
SUMMARY = "Conversation summary:"


def recognises(payload: Json) -> bool:
    return isinstance(payload.get("messages"), list)


def read(payload: Json) -> Json:
    if payload.get("messages") is None:
        raise InvalidCall({"messages": ['Send {"external_id": ..., "messages": [...]}.']})
    messages = rows(payload, "messages")
    moments = [epoch(message, "timestamp") for message in messages]
    started = epoch(payload, "started_at") or min(filter(None, moments), default=None)
    dialogue = TurnBuilder()
    prompts = []
    for index, message in enumerate(messages):
        role, words = text(message, "role").lower(), _words(message)
        if at(late := decoded(words), "type") == "async_tool":
            # Until a tool that runs in the background has finished, it has no result.
            if "result" in late and late.get("status") not in ("running", "started"):
                _answer(dialogue, text(late, "tool_call_id"), "", late["result"])
        elif role in ("tool", "function"):
            _answer(dialogue, text(message, "tool_call_id"), text(message, "name"), words or message.get("content"))
        elif role in ("system", "developer") or words.startswith(SUMMARY):
            prompts.append(words)
        elif role not in ROLES:
            raise InvalidCall({f"messages.{index}.role": [f"Unknown role {role[:40]!r}; use user or assistant."]})
        elif ROLES[role] == "caller" and words.startswith(KEYPAD):
            dialogue.press(words.removeprefix(KEYPAD))
        else:
            start, interrupted = elapsed(started, moments[index]), flag(message, "interrupted")
            dialogue.say(ROLES[role], words.lstrip(TURN_MARKERS), start=start, interrupted=interrupted)
        for tool in listed(message, "tool_calls"):
            dialogue.invoke(text(tool, "id"), text(tool, "function", "name"), at(tool, "function", "arguments"))
    return {
        "external_id": text(payload, "call_id") or text(payload, "id"),
        "started_at": iso(started),
        "instructions": "\n\n".join(dict.fromkeys(filter(None, prompts))),
        "turns": dialogue.finish(),
    }


def _words(message: Json) -> str:
    parts = (text(part, "text") or text(part) for part in listed(message, "content"))
    return (
        text(message, "content") or " ".join(filter(None, parts)) or text(message, "text") or text(message, "message")
    )


def _answer(dialogue: TurnBuilder, key: str, name: str, content: object) -> None:
    """Pipecat writes a placeholder for a tool that was cancelled, is still running or returned nothing."""
    is_cancelled = isinstance(content, str) and content.partition(":")[0] == "CANCELLED"
    is_placeholder = is_cancelled or content in ("COMPLETED", "IN_PROGRESS") or is_notice(content, STILL_PENDING)
    error = is_notice(content, NO_RESULT) or None
    dialogue.answer(key, None if is_placeholder else content, name=name, error=error, executed=not is_cancelled)


SNIPPET = """import os

import aiohttp


async def send_to_callqa(context, instructions, call_id, started_at, seconds, variables=None):
    call = {
        "external_id": call_id,
        "agent": "my-agent",
        "started_at": started_at.astimezone().isoformat(),
        "duration_seconds": seconds,
        "instructions": instructions,
        "metadata": {"variables": variables or {}},
        "messages": [each for each in context.get_messages() if isinstance(each, dict)],
    }
    async with aiohttp.ClientSession(raise_for_status=True) as http:
        await http.post(
            "$url",
            headers={"X-API-Key": os.environ["CALLQA_SECRET"]},
            json=call,
        )"""
STEPS = (
    SECRET_IN_ENVIRONMENT,
    SetupStep(
        "Call this when a call ends. The context holds neither the prompt nor an id or times, so you supply them. "
        "`instructions` is the `system_instruction` that you gave the LLM service.",
        SNIPPET,
    ),
)
SOURCE = Source(
    "Pipecat or a message list",
    "id",
    recognises,
    read,
    own_fields=frozenset(),
    may_be_bare=True,
    webhook=Webhook(STEPS),
)
