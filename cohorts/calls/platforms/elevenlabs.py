"""ElevenLabs Agents: a post-call webhook, or a conversation's details from the REST API."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial

import httpx2

from cohorts.calls.platforms.history import (
    PAGE_SIZE,
    HistoryPage,
    Pull,
    Wanted,
    earliest,
    fetch_each,
    listing,
    request,
    segment,
    token_cursor,
    with_instructions,
)
from cohorts.calls.platforms.payload import (
    Json,
    at,
    decoded,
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
from cohorts.calls.platforms.signatures import header, header_fields, is_recent, signs
from cohorts.calls.platforms.turns import TurnBuilder, latency
from cohorts.calls.transcript import EndKind, Role

CONVERSATIONS = "/v1/convai/conversations"
LIVE_STATUSES = {"initiated", "in-progress", "processing"}
ROLES: dict[str, Role] = {"agent": "agent", "user": "caller"}
UNANSWERED = {"busy", "no-answer", "no_answer"}
# The end reason is free text. The first phrase that it contains decides.
PHRASES = {
    "voicemail": EndKind.VOICEMAIL,
    "end_call": EndKind.AGENT_HANGUP,
    "remote party": EndKind.CALLER_HANGUP,
    "client disconnected": EndKind.CALLER_HANGUP,
    "silence": EndKind.SILENCE,
    "duration": EndKind.TIME_LIMIT,
    "error": EndKind.ERROR,
}


def recognises(payload: Json) -> bool:
    if "type" in payload and "conversation_id" in section(payload, "data"):
        return True
    return "conversation_id" in payload and "agent_id" in payload and isinstance(payload.get("transcript"), list)


def read(payload: Json) -> Json | None:
    event = text(payload, "type")
    call = section(payload, "data") or payload
    if event == "call_initiation_failure":
        return _never_connected(call, epoch(payload, "event_timestamp"))
    if event not in ("post_call_transcription", "") or (not event and text(call, "status") in LIVE_STATUSES):
        return None
    log, facts = rows(call, "transcript"), section(call, "metadata")
    outcomes = [(_result_type(result), row) for row in log for result in listed(row, "tool_results")]
    transfers = [
        {"requested_at": number(row, "time_in_call_secs"), "succeeded": outcome.endswith("_success")}
        for outcome, row in outcomes
        if outcome.startswith("transfer_to_number")
    ]
    kind = _kind(call, [outcome for outcome, _ in outcomes], transfers)
    variables = section(call, "conversation_initiation_client_data", "dynamic_variables")
    return {
        **_identity(call),
        "started_at": iso(epoch(facts, "start_time_unix_secs")),
        "duration_seconds": number(facts, "call_duration_secs"),
        "disconnection_reason": label(facts, "termination_reason") or label(facts, "error", "reason"),
        "disconnection_kind": kind,
        "voicemail": True if kind is EndKind.VOICEMAIL else None,
        "instructions": _own_prompt(call),
        "extracted": _extracted(section(call, "analysis")),
        "metadata": known(
            agent_name=text(call, "agent_name"),
            direction=text(facts, "phone_call", "direction"),
            customer_number=text(facts, "phone_call", "external_number"),
            text_only=flag(facts, "text_only"),
            variables={key: value for key, value in variables.items() if not key.startswith(("system__", "secret__"))},
        ),
        "transfers": transfers,
        "turns": _turns(log),
    }


def _identity(call: Json) -> Json:
    return {
        "external_id": text(call, "conversation_id"),
        "agent": label(call, "agent_id") or label(call, "agent_name"),
        "agent_version": label(call, "version_id"),
    }


def _own_prompt(call: Json) -> str:
    prompt = at(call, "conversation_initiation_client_data", "conversation_config_override", "agent", "prompt")
    return text(prompt, "prompt") or text(prompt)


def _never_connected(call: Json, moment: float | None) -> Json:
    reason = label(call, "failure_reason")
    return {
        **_identity(call),
        "started_at": iso(moment),
        "disconnection_reason": reason,
        "disconnection_kind": EndKind.NO_ANSWER if reason in UNANSWERED else EndKind.ERROR,
        "turns": [],
    }


def _result_type(result: object) -> str:
    return text(result, "result", "result_type") or text(decoded(at(result, "result_value")), "result_type")


def _kind(call: Json, outcomes: list[str], transfers: list[Json]) -> EndKind | None:
    dialled = text(call, "metadata", "phone_call", "call_result")
    if dialled == "voicemail" or "voicemail_detection_success" in outcomes:
        return EndKind.VOICEMAIL
    if dialled in UNANSWERED:
        return EndKind.NO_ANSWER
    if transfers and transfers[-1]["succeeded"]:
        return EndKind.TRANSFER
    if "failed" in (dialled, call.get("status")):
        return EndKind.ERROR
    reason = text(call, "metadata", "termination_reason").lower()
    return next((kind for phrase, kind in PHRASES.items() if phrase in reason), None)


def _extracted(analysis: Json) -> Json:
    return {
        **known(
            call_summary=text(analysis, "transcript_summary"),
            call_successful={"success": True, "failure": False}.get(text(analysis, "call_successful")),
        ),
        **{name: at(row, "result") for name, row in section(analysis, "evaluation_criteria_results").items()},
        **{name: at(row, "value") for name, row in section(analysis, "data_collection_results").items()},
    }


def _stage(row: Json, *names: str) -> float | None:
    stages = section(row, "conversation_turn_metrics", "metrics") or section(row, "conversation_turn_metrics")
    return next(filter(None, (number(stages, f"convai_{name}", "elapsed_time") for name in names)), None)


def _turns(log: list[Json]) -> list[Json]:
    """A reply's latency is the sum of the stages since the caller spoke: transcriber, model, tools and voice."""
    dialogue = TurnBuilder()
    waited: float | None = None
    for row in log:
        dialogue.enter(label(row, "agent_metadata", "workflow_node_id"))
        role, words = ROLES.get(text(row, "role"), "other"), text(row, "message")
        thinking = _stage(row, "llm_service_ttf_sentence", "llm_service_ttfb")
        delay = None
        if role == "caller":
            waited = _stage(row, "asr_trailing_service_latency") or 0
        elif words.strip():
            if waited is not None and thinking:
                delay = latency(waited + thinking + (_stage(row, "tts_service_ttfb") or 0))
            waited = None
        elif waited is not None:
            waited += _stage(row, "llm_tool_request_generation_latency") or thinking or 0
            waited += max((number(one, "tool_latency_secs") or 0 for one in listed(row, "tool_results")), default=0)
        start = number(row, "time_in_call_secs")
        dialogue.say(role, words, start=start, interrupted=flag(row, "interrupted"), latency_seconds=delay)
        for tool in listed(row, "tool_calls"):
            ran = flag(tool, "tool_has_been_called") is not False
            dialogue.invoke(text(tool, "request_id"), text(tool, "tool_name"), at(tool, "params_as_json"), executed=ran)
        for result in listed(row, "tool_results"):
            # A tool that never ran is a fault if it does not exist, but not if the caller cut in.
            ran = flag(result, "tool_has_been_called") is not False
            abandoned = "abandoned" in text(result, "result_value")[:100] and not at(result, "tool_has_been_called")
            dialogue.answer(
                text(result, "request_id"),
                at(result, "result_value"),
                name=text(result, "tool_name"),
                error=bool(at(result, "is_error")) and not abandoned,
                executed=ran and not abandoned,
            )
    return dialogue.finish()


def verify(raw_body: bytes, headers: Mapping[str, str], secret: str, now: datetime) -> bool:
    fields = header_fields(header(headers, "elevenlabs-signature"))
    sent = dict(fields).get("t", "")
    signatures = [value for name, value in fields if name == "v0"][:4]
    return is_recent(sent, now, timedelta(minutes=30)) and any(
        signs(signature, sent.encode() + b"." + raw_body, secret) for signature in signatures
    )


def fetch_page(
    client: httpx2.Client, *, since: datetime, cursor: Json | None = None, wanted: Wanted = list
) -> HistoryPage:
    # One second earlier, so that a call at exactly `since` is listed whether or not "after" includes it.
    query = {"call_start_after_unix": int(since.timestamp()) - 1, "page_size": PAGE_SIZE, "cursor": at(cursor, "token")}
    reply = request(client, CONVERSATIONS, query=query)
    summaries = listing(at(reply, "conversations"))
    finished = (text(row, "conversation_id") for row in summaries if text(row, "status") not in LIVE_STATUSES)
    calls = fetch_each(client, CONVERSATIONS, wanted(finished))
    return HistoryPage(
        with_instructions(calls, _prompted_by, partial(_fetch_prompt, client)),
        token_cursor(reply, "next_cursor", cursor),
        earliest(epoch(row, "start_time_unix_secs") for row in summaries if text(row, "status") in LIVE_STATUSES),
    )


def _prompted_by(call: Json) -> tuple[str, str]:
    return ("", "") if _own_prompt(call) else (text(call, "agent_id"), text(call, "version_id"))


def _fetch_prompt(client: httpx2.Client, agent: str, version: str) -> str:
    reply = request(client, f"/v1/convai/agents/{segment(agent)}", query={"version_id": version})
    return text(reply, "conversation_config", "agent", "prompt", "prompt")


PULL = Pull("https://api.elevenlabs.io", "xi-api-key", "", fetch_page)
