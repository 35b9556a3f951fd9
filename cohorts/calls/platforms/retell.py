"""Retell: a `call_ended` or `call_analyzed` webhook, or the object that get-call returns."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from cohorts.calls.platforms.api import PlatformApi, segment
from cohorts.calls.platforms.description import SetupStep, Source, Webhook, kinds_by_reason
from cohorts.calls.platforms.history import (
    DETAILS,
    PAGE_SIZE,
    CallRef,
    Listing,
    Pull,
    flow_prompt,
    listed_rows,
    starts,
    token_cursor,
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
from cohorts.calls.platforms.turns import TurnBuilder, flat_rows
from cohorts.calls.transcript import EndKind, Role

FINISHED_EVENTS = {"call_ended", "call_analyzed"}
LIVE_STATUSES = {"registered", "ongoing"}
ROLES: dict[str, Role] = {"agent": "agent", "user": "caller", "transfer_target": "other"}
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
KINDS = kinds_by_reason(REASONS)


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
    woven, details = _woven(call, "transcript_with_tool_calls"), section(payload, DETAILS)
    log = woven or rows(call, "transcript_object") or _flat_rows(text(call, "transcript"))
    tools_before = [row for row in _woven(call, "pre_session_transcript_with_tool_calls") if "tool_call_id" in row]
    latencies = [number(ms, per=1000) for ms in listed(call, "latency", "e2e", "values")]
    return {
        "external_id": text(call, "call_id"),
        "agent": label(call, "agent_id") or label(call, "agent_name"),
        "agent_version": label(call, "agent_version"),
        "started_at": iso(started),
        "duration_seconds": elapsed(started, epoch(call, "end_timestamp")) if duration is None else duration,
        "disconnection_reason": reason,
        "disconnection_kind": kind,
        "voicemail": flag(analysis, "in_voicemail"),
        "recording_url": _recording_in(call),
        "trace_url": f"https://dashboard.retellai.com/call-history?history={segment(text(call, 'call_id'))}",
        "instructions": text(details, "instructions"),
        "extracted": {
            **section(call, "collected_dynamic_variables"),
            **known(**{name: analysis.get(name) for name in ("call_summary", "call_successful", "user_sentiment")}),
            **section(analysis, "custom_analysis_data"),
        },
        "metadata": {
            **section(call, "metadata"),
            **known(
                agent_name=text(call, "agent_name") or text(details, "agent_name"),
                agent_tools=listed(details, "tools"),
                agent_tag=text(call, "agent_tag"),
                call_type=text(call, "call_type"),
                direction=text(call, "direction"),
                from_number=text(call, "from_number"),
                to_number=text(call, "to_number"),
                variables=section(details, "defaults") | section(call, "retell_llm_dynamic_variables"),
                median_latency_seconds=number(call, "latency", "e2e", "p50", per=1000),
            ),
        },
        # A custom LLM runs its tools itself, and need not tell Retell.
        "tools_recorded": None if not log or details.get("is_custom_llm") else bool(woven),
        "transfers": _transfers(log, kind),
        "turns": _dialogue(tools_before + log).finish(latencies),
    }


def _woven(call: Json, name: str) -> list[Json]:
    return rows(call, name) or rows(call, f"scrubbed_{name}")


def _recording_in(call: object) -> str | None:
    return link(at(call, "recording_url"), at(call, "scrubbed_recording_url"))


def end_kind(reason: str) -> EndKind | None:
    return KINDS.get(reason) or (EndKind.ERROR if reason.startswith("error") else None)


def _flat_rows(transcript: str) -> list[Json]:
    spoken = flat_rows(transcript, ["agent", "user", "transfer target"])
    return [{"role": speaker.replace(" ", "_"), "content": words} for speaker, words in spoken]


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
        elif role in ("sms", "injected"):
            dialogue.note("text message" if role == "sms" else "context", text(row, "content"))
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


def list_calls(api: PlatformApi, since: datetime, cursor: Json | None) -> Listing:
    started = {"type": "number", "op": "ge", "value": int(since.timestamp() * 1000)}
    query = {"limit": PAGE_SIZE, "sort_order": "ascending", "filter_criteria": {"start_timestamp": started}}
    reply = api.request("/v3/list-calls", body=query | known(pagination_key=at(cursor, "token")))
    calls = listed_rows(at(reply, "items"))
    refs = [(CallRef(text(row, "call_id"), text(row, "agent_id"), text(row, "agent_name")), row) for row in calls]
    return Listing(
        [ref for ref, row in refs if text(row, "call_status") not in LIVE_STATUSES],
        token_cursor(reply, "pagination_key", cursor),
        starts((ref, epoch(row, "start_timestamp")) for ref, row in refs if text(row, "call_status") in LIVE_STATUSES),
    )


def call_path(call: CallRef) -> str:
    return f"/v2/get-call/{segment(call.id)}"


def fetch_details(api: PlatformApi, payload: Json) -> Json:
    call = section(payload, "call") or payload
    agent_id, passages_url = text(call, "agent_id"), link(call.get("knowledge_base_retrieved_contents_url"))
    agent = agent_id and api.detail(f"/get-agent/{segment(agent_id)}", version=text(call, "agent_version"))
    engine, version = None, text(agent, "response_engine", "version").removesuffix(".0")
    if llm_id := text(agent, "response_engine", "llm_id"):
        engine = api.detail(f"/get-retell-llm/{segment(llm_id)}", version=version)
    elif flow_id := text(agent, "response_engine", "conversation_flow_id"):
        engine = api.detail(f"/get-conversation-flow/{segment(flow_id)}", version=version)
    # The file's layout is not documented, so its passages cannot be tied to turns.
    passages = text(passages_url and api.detail(passages_url, as_text=True))
    components = _components(api, engine)
    states, nodes = listed(engine, "states"), [node for part in (engine, *components) for node in listed(part, "nodes")]
    tools = _tool_names([engine, *components, *states, *nodes])
    steps = [
        ("First message", text(engine, "begin_message")),
        *((text(state, "name"), text(state, "state_prompt")) for state in states),
        *((text(node, "name"), text(node, "instruction", "text")) for node in nodes),
        ("Retrieved from the knowledge base", "\n".join(dict.fromkeys(passages.splitlines())).strip()),
    ]
    return {
        "instructions": flow_prompt(text(engine, "general_prompt") or text(engine, "global_prompt"), steps),
        "defaults": section(engine, "default_dynamic_variables"),
        "agent_name": text(agent, "agent_name"),
        "tools": None if None in (engine, *components) else tools,
        "is_custom_llm": text(agent, "response_engine", "type") == "custom-llm",
    }


def _components(api: PlatformApi, flow: object) -> list[object]:
    nodes = listed(flow, "nodes")
    shared = dict.fromkeys(text(node, "component_id") for node in nodes if at(node, "component_type") == "shared")
    components = [api.detail(f"/get-conversation-flow-component/{segment(each)}") for each in shared]
    return [*listed(flow, "components"), *components]


def _tool_names(parts: list[object]) -> list[str]:
    tools = (tool for part in parts for tool in (*listed(part, "general_tools"), *listed(part, "tools")))
    return sorted({*(text(tool, "name") for tool in tools), *(text(part, "mcp_tool_name") for part in parts)} - {""})


def fresh_recording(api: PlatformApi, call: CallRef) -> str | None:
    """A signed link lasts a day."""
    return _recording_in(api.request(call_path(call)))


SOURCE = Source(
    "Retell",
    "call_id",
    recognises,
    read,
    end_kind,
    pull=Pull(
        "https://api.retellai.com",
        "Authorization",
        "Bearer ",
        "From API Keys in Retell's settings.",
        list_calls,
        call_path,
        details=fetch_details,
        recording=fresh_recording,
    ),
    webhook=Webhook(
        (
            SetupStep(
                "In Retell, enter this URL as the account's or the agent's webhook. If you already have a receiver, "
                "have it forward each body and its `X-Retell-Signature` header unchanged."
            ),
            SetupStep("Keep the `call_ended` and `call_analyzed` events on."),
            SetupStep("Save the API key that carries the webhook badge below, as the signing secret."),
        ),
        verify,
        secret_hint="The API key that carries Retell's webhook badge. It is only used to check signatures.",
        warning="An agent's webhook URL replaces your account's, so setting it cuts off any receiver of your own.",
    ),
)
