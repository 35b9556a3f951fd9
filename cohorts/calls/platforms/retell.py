"""Retell: a `call_ended` or `call_analyzed` webhook, or the object that get-call returns."""

import re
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
    flow_prompt,
    listing,
    request,
    segment,
    token_cursor,
    with_instructions,
)
from cohorts.calls.platforms.payload import (
    Json,
    at,
    elapsed,
    epoch,
    flag,
    iso,
    known,
    label,
    link,
    listed,
    number,
    rows,
    section,
    text,
)
from cohorts.calls.platforms.signatures import header, header_fields, is_recent, signs
from cohorts.calls.platforms.turns import TurnBuilder
from cohorts.calls.transcript import EndKind, Role

FINISHED_EVENTS = {"call_ended", "call_analyzed"}
LIVE_STATUSES = {"registered", "ongoing"}
ROLES: dict[str, Role] = {"agent": "agent", "user": "caller", "transfer_target": "other"}
FLAT_SPEAKER = re.compile(r"^(Agent|User|Transfer Target): ?", re.MULTILINE)
LONGEST_PAUSE_IN_A_SENTENCE = 1.0
REASONS = {
    EndKind.CALLER_HANGUP: "user_hangup user_requested_dnc user_requested_callback",
    EndKind.AGENT_HANGUP: "agent_hangup",
    EndKind.COMPLETED: "manual_stopped call_take_over",
    EndKind.TRANSFER: "call_transfer transfer_bridged",
    EndKind.TRANSFER_FAILED: "transfer_cancelled",
    EndKind.VOICEMAIL: "voicemail_reached ivr_reached machine_detected",
    EndKind.NO_ANSWER: "dial_no_answer dial_busy user_declined registered_call_timeout error_user_not_joined",
    EndKind.SILENCE: "inactivity",
    EndKind.TIME_LIMIT: "max_duration_reached",
    EndKind.ERROR: (
        "dial_failed invalid_destination telephony_provider_permission_denied telephony_provider_unavailable "
        "sip_routing_error marked_as_spam network_blocked concurrency_limit_reached no_concurrency_fallback "
        "no_valid_payment credit_exhausted budget_reached scam_detected"
    ),
}
KINDS = {reason: kind for kind, reasons in REASONS.items() for reason in reasons.split()}


def recognises(payload: Json) -> bool:
    if "event" in payload:
        return "call_id" in section(payload, "call") or "chat" in payload
    marks = ("call_status", "transcript_object", "transcript_with_tool_calls", "start_timestamp")
    return "call_id" in payload and any(mark in payload for mark in marks)


def read(payload: Json) -> Json | None:
    if "event" in payload and text(payload, "event") not in FINISHED_EVENTS:
        return None
    call = section(payload, "call") or payload
    if "event" not in payload and text(call, "call_status") in LIVE_STATUSES:
        return None
    started, duration = epoch(call, "start_timestamp"), number(call, "duration_ms", per=1000)
    reason, analysis = label(call, "disconnection_reason"), section(call, "call_analysis")
    kind = end_kind(reason)
    log = (
        rows(call, "transcript_with_tool_calls")
        or rows(call, "scrubbed_transcript_with_tool_calls")
        or rows(call, "transcript_object")
        or _flat_rows(text(call, "transcript"))
    )
    return {
        "external_id": text(call, "call_id"),
        "agent": label(call, "agent_id") or label(call, "agent_name"),
        "agent_version": label(call, "agent_version"),
        "started_at": iso(started),
        "duration_seconds": elapsed(started, epoch(call, "end_timestamp")) if duration is None else duration,
        "disconnection_reason": reason,
        "disconnection_kind": kind,
        "voicemail": True if kind is EndKind.VOICEMAIL else flag(analysis, "in_voicemail"),
        "recording_url": link(call.get("recording_url"), call.get("scrubbed_recording_url")),
        "extracted": {
            **section(call, "collected_dynamic_variables"),
            **known(**{name: analysis.get(name) for name in ("call_summary", "call_successful", "user_sentiment")}),
            **section(analysis, "custom_analysis_data"),
        },
        "metadata": {
            **section(call, "metadata"),
            **known(
                agent_name=text(call, "agent_name"),
                call_type=text(call, "call_type"),
                direction=text(call, "direction"),
                from_number=text(call, "from_number"),
                to_number=text(call, "to_number"),
                variables=section(call, "retell_llm_dynamic_variables"),
                median_latency_seconds=number(call, "latency", "e2e", "p50", per=1000),
            ),
        },
        "transfers": _transfers(log, kind),
        "turns": _dialogue(log).finish([number(ms, per=1000) for ms in listed(call, "latency", "e2e", "values")]),
    }


def end_kind(reason: str) -> EndKind | None:
    return KINDS.get(reason) or (EndKind.ERROR if reason.startswith("error") else None)


def _flat_rows(transcript: str) -> list[Json]:
    parts = FLAT_SPEAKER.split(transcript)[1:]
    return [
        {"role": speaker.lower().replace(" ", "_"), "content": words}
        for speaker, words in zip(parts[::2], parts[1::2], strict=True)
    ]


def _word_times(row: Json) -> tuple[float | None, float | None]:
    words = listed(row, "words")
    return (number(words[0], "start"), number(words[-1], "end")) if words else (None, None)


def _dialogue(log: list[Json]) -> TurnBuilder:
    dialogue = TurnBuilder()
    latest: dict[str, Json | None] = {}
    for row in log:
        role = text(row, "role")
        if role in ROLES:
            start, end = _word_times(row)
            earlier = latest.get(role)
            if earlier and end is not None and _is_cut_off(earlier, start):
                earlier.update(text=f"{earlier['text']} {text(row, 'content').strip()}".strip(), end=round(end, 3))
            else:
                latest[role] = dialogue.say(ROLES[role], text(row, "content"), start=start, end=end)
            continue
        latest.clear()
        if role == "node_transition":
            dialogue.enter(label(row, "new_node_name") or label(row, "new_node_id"))
        elif role == "tool_call_invocation":
            dialogue.invoke(text(row, "tool_call_id"), text(row, "name"), row.get("arguments"))
        elif role == "tool_call_result":
            succeeded = flag(row, "successful")
            error = None if succeeded is None else not succeeded
            dialogue.answer(text(row, "tool_call_id"), row.get("content"), error=error)
        elif role == "dtmf":
            dialogue.press(text(row, "digit"))
    return dialogue


def _is_cut_off(turn: Json, resumed_at: float | None) -> bool:
    """When both sides talk at once, Retell splits each one's sentence over several rows."""
    if resumed_at is None or turn["end"] is None or turn["text"].endswith((".", "?", "!", "。", "…", ")")):
        return False
    return abs(resumed_at - turn["end"]) < LONGEST_PAUSE_IN_A_SENTENCE


def _transfers(log: list[Json], kind: EndKind | None) -> list[Json]:
    transfers: list[Json] = []
    key = None
    for row in log:
        if (row.get("role"), row.get("type")) == ("tool_call_invocation", "transfer_call"):
            key = row.get("tool_call_id")
            transfers.append({"requested_at": number(row, "time_sec")})
        elif transfers and row.get("role") == "tool_call_result" and row.get("tool_call_id") == key:
            transfers[-1]["succeeded"] = flag(row, "successful")
        elif transfers and row.get("role") == "transfer_target":
            transfers[-1].setdefault("connected_at", _word_times(row)[0])
    if kind in (EndKind.TRANSFER, EndKind.TRANSFER_FAILED):
        transfers = transfers or [{}]
        transfers[-1]["succeeded"] = kind is EndKind.TRANSFER
    return transfers


def verify(raw_body: bytes, headers: Mapping[str, str], secret: str, now: datetime) -> bool:
    """The secret is the API key that carries Retell's webhook badge."""
    fields = dict(header_fields(header(headers, "x-retell-signature")))
    sent = fields.get("v", "")
    return is_recent(sent, now, timedelta(minutes=5)) and signs(fields.get("d", ""), raw_body + sent.encode(), secret)


def fetch_page(
    client: httpx2.Client, *, since: datetime, cursor: Json | None = None, wanted: Wanted = list
) -> HistoryPage:
    started = {"type": "number", "op": "ge", "value": int(since.timestamp() * 1000)}
    query = {"limit": PAGE_SIZE, "sort_order": "ascending", "filter_criteria": {"start_timestamp": started}}
    reply = request(client, "/v3/list-calls", body=query | known(pagination_key=at(cursor, "token")))
    summaries = listing(at(reply, "items"))
    finished = (text(row, "call_id") for row in summaries if text(row, "call_status") not in LIVE_STATUSES)
    return HistoryPage(
        with_instructions(
            fetch_each(client, "/v2/get-call", wanted(finished)),
            lambda call: (text(call, "agent_id"), text(call, "agent_version")),
            partial(_fetch_prompt, client),
        ),
        token_cursor(reply, "pagination_key", cursor),
        earliest(epoch(row, "start_timestamp") for row in summaries if text(row, "call_status") in LIVE_STATUSES),
    )


def _fetch_prompt(client: httpx2.Client, agent: str, version: str) -> str:
    engine = section(request(client, f"/get-agent/{segment(agent)}", query={"version": version}), "response_engine")
    query = {"version": text(engine, "version").removesuffix(".0")}
    if llm_id := text(engine, "llm_id"):
        llm = request(client, f"/get-retell-llm/{segment(llm_id)}", query=query)
        states = ((text(state, "name"), text(state, "state_prompt")) for state in listed(llm, "states"))
        return flow_prompt(text(llm, "general_prompt"), states)
    if flow_id := text(engine, "conversation_flow_id"):
        flow = request(client, f"/get-conversation-flow/{segment(flow_id)}", query=query)
        nodes = ((text(node, "name"), text(node, "instruction", "text")) for node in listed(flow, "nodes"))
        return flow_prompt(text(flow, "global_prompt"), nodes)
    return ""


PULL = Pull("https://api.retellai.com", "Authorization", "Bearer ", fetch_page)
