"""ElevenLabs Agents: a post-call webhook, or a conversation's details from the REST API."""

import html
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from cohorts.calls.platforms.api import PlatformApi, segment
from cohorts.calls.platforms.description import SetupStep, Source, Webhook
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
KNOWLEDGE = "/v1/convai/knowledge-base"
# Of the platform's own variables, a prompt draws facts from these. The rest are ids, counters and the history.
SYSTEM_FACTS = {f"system__{name}" for name in ("time", "timezone", "caller_id", "called_number")}
MAX_WORKFLOW_DEPTH = 8
MARKUP = re.compile(r"<[^<>]*>")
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
    log, facts, details = rows(call, "transcript"), section(call, "metadata"), section(payload, DETAILS)
    outcomes = [(_result_type(part), row) for row in log for kind, part in _tool_events(row) if kind == "result"]
    transfers = [
        {"requested_at": number(row, "time_in_call_secs"), "succeeded": outcome.endswith("_success")}
        for outcome, row in outcomes
        if outcome.startswith("transfer_to_number")
    ]
    kind = _kind(call, [outcome for outcome, _ in outcomes], transfers)
    variables = section(details, "defaults") | section(call, "conversation_initiation_client_data", "dynamic_variables")
    return {
        **_identity(call),
        "started_at": iso(epoch(facts, "start_time_unix_secs")),
        "duration_seconds": number(facts, "call_duration_secs"),
        "disconnection_reason": label(facts, "termination_reason") or label(facts, "error", "reason"),
        "disconnection_kind": kind,
        "trace_url": f"https://{text(details, 'site') or 'elevenlabs.io'}/app/agents/history/"
        + segment(text(call, "conversation_id")),
        "instructions": text(details, "instructions") or _own_prompt(call),
        "extracted": _extracted(section(call, "analysis")),
        "metadata": known(
            agent_name=text(call, "agent_name") or text(details, "agent_name"),
            direction=text(facts, "phone_call", "direction"),
            customer_number=text(facts, "phone_call", "external_number"),
            agent_number=text(facts, "phone_call", "agent_number"),
            has_audio=flag(call, "has_audio"),
            text_only=flag(facts, "text_only"),
            variables={key: value for key, value in variables.items() if _is_fact(key)},
        ),
        "tools_recorded": True if log else None,
        "transfers": transfers,
        "turns": _turns(log, details),
    }


def _is_fact(variable: str) -> bool:
    return variable in SYSTEM_FACTS or not variable.startswith(("system__", "secret__"))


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


def _parsed(result: object) -> Json:
    """A lite payload has only the result's text."""
    return section(result, "result") or section(decoded(at(result, "result_value")))


def _result_type(result: object) -> str:
    return text(_parsed(result), "result_type")


def _tool_events(row: Json) -> Iterator[tuple[str, Json]]:
    return _flattened(listed(row, "tool_calls"), listed(row, "tool_results"), MAX_WORKFLOW_DEPTH)


def _flattened(requests: list[Json], results: list[Json], depth: int) -> Iterator[tuple[str, Json]]:
    """A workflow moves by a tool of its own, whose result holds the edges taken and the real tools and transfers."""
    yield from (("request", each) for each in requests if at(each, "type") != "workflow")
    for result in results:
        if at(result, "type") != "workflow" or not depth:
            yield "result", result
            continue
        steps = listed(_parsed(result), "steps")
        if not steps and at(result, "is_error") is True:
            yield "result", result
        for step in steps:
            if text(step, "target_node_id"):
                yield "edge", step
            yield from _flattened(listed(step, "requests"), listed(step, "results"), depth - 1)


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


def _turns(log: list[Json], details: Json) -> list[Json]:
    """A reply's latency is the sum of the stages since the caller spoke: transcriber, model, tools and voice."""
    dialogue = TurnBuilder()
    waited: float | None = None
    passages: list[str] = []

    def enter(node: str) -> None:
        dialogue.enter(label(details, "node_names", node) or node)

    for row in log:
        enter(label(row, "agent_metadata", "workflow_node_id"))
        role, words = ROLES.get(text(row, "role"), "other"), text(row, "message")
        if row.get("contextual_update_info") and words:
            dialogue.note("context", words)
            continue
        passages += (text(details, "passages", text(chunk, "chunk_id")) for chunk in _chunks(row))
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
        turn = dialogue.say(role, words, start=start, interrupted=flag(row, "interrupted"), latency_seconds=delay)
        if turn and role == "agent":
            turn["knowledge"], passages = [each for each in dict.fromkeys(passages) if each], []
        for kind, part in _tool_events(row):
            if kind == "edge":
                enter(label(part, "target_node_id"))
            else:
                _add_tool(dialogue, kind, part)
    return dialogue.finish()


def _add_tool(dialogue: TurnBuilder, kind: str, part: Json) -> None:
    key, name = text(part, "request_id"), text(part, "tool_name")
    ran = flag(part, "tool_has_been_called") is not False and not flag(part, "is_blocked")
    if kind == "request":
        dialogue.invoke(key, name, at(part, "params_as_json"), executed=ran)
    elif "abandoned" in text(part, "result_value")[:100] and not at(part, "tool_has_been_called"):
        # The platform's notice that the caller cut in, which it flags as an error too.
        dialogue.answer(key, None, name=name, executed=False)
    else:
        result = at(part, "result_value") or at(part, "result") or None
        dialogue.answer(key, result, name=name, error=flag(part, "is_error"), executed=ran)


def _chunks(row: object) -> list[Json]:
    return listed(row, "rag_retrieval_info", "chunks")


def verify(raw_body: bytes, headers: Mapping[str, str], secret: str, now: datetime) -> bool:
    fields = header_fields(header(headers, "elevenlabs-signature"))
    sent = dict(fields).get("t", "")
    signatures = [value for name, value in fields if name == "v0"][:4]
    return is_recent(sent, now, timedelta(minutes=30)) and any(
        signs(signature, sent.encode() + b"." + raw_body, secret) for signature in signatures
    )


def list_calls(api: PlatformApi, since: datetime, cursor: Json | None) -> Listing:
    # One second earlier, so that a call at exactly `since` is listed whether or not "after" includes it.
    query = {"call_start_after_unix": int(since.timestamp()) - 1, "page_size": PAGE_SIZE, "cursor": at(cursor, "token")}
    reply = api.request(CONVERSATIONS, query=query)
    calls = listed_rows(at(reply, "conversations"))
    refs = [
        (CallRef(text(row, "conversation_id"), text(row, "agent_id"), text(row, "agent_name")), row) for row in calls
    ]
    return Listing(
        [ref for ref, row in refs if text(row, "status") not in LIVE_STATUSES],
        token_cursor(reply, "next_cursor", cursor),
        starts((ref, epoch(row, "start_time_unix_secs")) for ref, row in refs if text(row, "status") in LIVE_STATUSES),
    )


def call_path(call: CallRef) -> str:
    return f"{CONVERSATIONS}/{segment(call.id)}"


def fetch_details(api: PlatformApi, payload: Json) -> Json:
    call = section(payload, "data") or payload
    path, log = f"/v1/convai/agents/{segment(text(call, 'agent_id'))}", listed(call, "transcript")
    agent = text(call, "agent_id") and api.detail(path, version_id=text(call, "version_id"))
    config, nodes = section(agent, "conversation_config", "agent"), section(agent, "workflow", "nodes")
    names = {key: text(node, "label") or key for key, node in nodes.items()}
    steps = [("First message", text(config, "first_message"))]
    for key, node in nodes.items():
        own = text(node, "conversation_config", "agent", "prompt", "prompt")
        steps.append((names[key], f"{own}\n{text(node, 'additional_prompt')}".strip()))
    branch = text(call, "branch_id") or text(agent, "branch_id")
    for key, procedure in section(agent, "procedures").items() if branch else ():
        address = f"{path}/branches/{segment(branch)}/procedures/{segment(key)}"
        found = api.detail(address, version_id=text(procedure, "version_id"))
        steps.append((text(found, "name"), f"{text(found, 'trigger')}\n{text(found, 'content')}".strip()))
    for key in dict.fromkeys(text(each) for row in log for each in listed(row, "used_static_kb_document_ids")):
        content = text(api.detail(f"{KNOWLEDGE}/{segment(key)}/content", as_text=True))
        steps.append(("From the knowledge base", html.unescape(MARKUP.sub(" ", content)).strip()))
    host = api.client.base_url.host
    return {
        "instructions": flow_prompt(_own_prompt(call) or text(config, "prompt", "prompt"), steps),
        "defaults": section(config, "dynamic_variables", "dynamic_variable_placeholders"),
        "agent_name": text(agent, "name"),
        "node_names": names,
        "passages": {text(chunk, "chunk_id"): _passage(api, row, chunk) for row in log for chunk in _chunks(row)},
        "site": host.removeprefix("api.") if host.endswith(".residency.elevenlabs.io") else "",
    }


def _passage(api: PlatformApi, row: Json, chunk: Json) -> str:
    path = f"{KNOWLEDGE}/{segment(text(chunk, 'document_id'))}/chunk/{segment(text(chunk, 'chunk_id'))}"
    return text(api.detail(path, embedding_model=text(row, "rag_retrieval_info", "embedding_model")), "content")


SOURCE = Source(
    "ElevenLabs",
    "conversation_id",
    recognises,
    read,
    pull=Pull(
        "https://api.elevenlabs.io",
        "xi-api-key",
        "",
        "A key that may read agents, their conversations and their knowledge base.",
        list_calls,
        call_path,
        address_hint="With data residency, use your region's, such as https://api.eu.residency.elevenlabs.io.",
        details=fetch_details,
        recording=lambda _, call: f"{call_path(call)}/audio",
    ),
    webhook=Webhook(
        (
            SetupStep("In ElevenLabs, create a post-call webhook with this URL and HMAC authentication."),
            SetupStep("Save the secret that it shows below, as the signing secret."),
            SetupStep("Turn transcripts and retries on, and audio off."),
        ),
        verify,
        secret_hint="ElevenLabs shows it once the webhook is created, so it can be left empty for now.",
    ),
)
