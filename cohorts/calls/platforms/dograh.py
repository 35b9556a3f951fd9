"""Dograh: a workflow run from the REST API. Its webhook holds no events and only says which run to fetch."""

import ast
import json
import math
from datetime import datetime

from cohorts.calls.platforms.api import NotFound, PlatformApi, segment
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
)
from cohorts.calls.platforms.payload import (
    Json,
    at,
    decoded,
    elapsed,
    epoch,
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
from cohorts.calls.platforms.turns import TurnBuilder, latency
from cohorts.calls.transcript import EndKind, InvalidCall

API = "/api/v1/workflow"
EDGE_RESULT = {"status": "done"}
KNOWLEDGE_TOOL = "retrieve_from_knowledge_base"
LONGEST_PYTHON_RESULT = 200_000
REASONS = {
    EndKind.CALLER_HANGUP: "user_hangup",
    EndKind.AGENT_HANGUP: "end_call_tool user_qualified user_disqualified",
    EndKind.COMPLETED: "system_cancelled",
    EndKind.TRANSFER: "call_transferred transfer_call",
    EndKind.VOICEMAIL: "voicemail_detected",
    EndKind.NO_ANSWER: "no-answer busy canceled",
    EndKind.SILENCE: "user_idle_max_duration_exceeded",
    EndKind.TIME_LIMIT: "call_duration_exceeded",
    EndKind.ERROR: "failed error pipeline_error unexpected_error system_connect_error",
}
KINDS = kinds_by_reason(REASONS)


def read_notice(payload: object, run_id: str) -> CallRef:
    """The run that a webhook announces."""
    ids = {
        "workflow_id": text(payload, "workflow_id") or text(payload, "workflow", "definition", "id"),
        "workflow_run_id": run_id or text(payload, "workflow_run_id") or text(payload, "workflow", "run", "id"),
    }
    missing = [name for name, value in ids.items() if not (value.isascii() and value.isdigit())]
    if missing:
        raise InvalidCall({name: [f'Add "{name}": "{{{{{name}}}}}" to the webhook template.'] for name in missing})
    return CallRef(ids["workflow_run_id"], agent=ids["workflow_id"])


def recognises(payload: Json) -> bool:
    return "realtime_feedback_events" in section(payload, "logs") or (
        "workflow_id" in payload and ("is_completed" in payload or "gathered_context" in payload)
    )


def read(payload: Json) -> Json | None:
    if "id" not in payload and "logs" not in payload:
        raise InvalidCall({"id": ["This is no Dograh run. Send Dograh's webhook to a connection, which fetches it."]})
    if payload.get("is_completed") is False:
        return None
    events, gathered = rows(payload, "logs", "realtime_feedback_events"), section(payload, "gathered_context")
    reason = label(gathered, "call_disposition")
    # A workflow can overwrite the disposition with any text; the tags keep the original.
    kind = next(filter(None, (KINDS.get(text(word)) for word in [reason, *listed(gathered, "call_tags")])), None)
    # The run is created before the phone rings, so the first event is nearer to the start.
    moments = [epoch(source, "timestamp") for event in events for source in (event, event.get("payload"))]
    started = min(filter(None, moments), default=None) or epoch(payload, "created_at")
    duration = number(payload, "cost_info", "call_duration_seconds")
    details, variables = section(payload, DETAILS), section(payload, "initial_context")
    site, run = text(details, "site"), f"{segment(text(payload, 'workflow_id'))}/run/{segment(text(payload, 'id'))}"
    return {
        "external_id": text(payload, "id"),
        "agent": label(payload, "workflow_id"),
        "agent_version": label(payload, "definition_id"),
        "started_at": iso(started),
        "duration_seconds": number(payload, "usage_info", "call_duration_seconds") if duration is None else duration,
        "disconnection_reason": reason,
        "disconnection_kind": kind,
        "recording_url": link(payload.get("recording_public_url"), payload.get("recording_url")),
        "trace_url": f"{site}/workflow/{run}" if site else None,
        "instructions": text(details, "instructions"),
        "extracted": {
            **known(mapped_call_disposition=text(gathered, "mapped_call_disposition")),
            **section(gathered, "extracted_variables"),
        },
        "metadata": known(
            agent_name=text(payload, "workflow_name") or text(details, "agent_name"),
            call_type=text(payload, "mode"),
            direction=text(payload, "call_type"),
            from_number=text(variables, "caller_number"),
            to_number=text(variables, "called_number") or text(variables, "phone_number"),
            variables=variables,
            call_tags=listed(gathered, "call_tags"),
        ),
        "tools_recorded": True if events else None,
        "transfers": _transfers(events, started, kind),
        "turns": _turns(events, started),
    }


def _result(event: Json) -> object:
    """Dograh logs a result as Python's `str()` of it."""
    result = decoded(at(event, "payload", "result"))
    if isinstance(result, str) and result.startswith(("{", "[")) and len(result) <= LONGEST_PYTHON_RESULT:
        try:
            return json.loads(json.dumps(ast.literal_eval(result)))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return result
    return result


def _edge_ids(events: list[Json]) -> set[str]:
    """Taking an edge is logged as a function call that answers `done`, right after the transition."""
    edges, moved = set(), False
    for event in events:
        kind = event.get("type")
        if kind == "rtf-node-transition":
            moved = any(
                at(event, "payload", name) for name in ("previous_node_id", "previous_node_name", "previous_node")
            )
        elif kind == "rtf-function-call-end" and moved and _result(event) == EDGE_RESULT:
            edges.add(text(event, "payload", "tool_call_id"))
            moved = False
    return edges


def _passages(result: object) -> list[str]:
    return [text(chunk, "text") for chunk in listed(result, "chunks") if text(chunk, "text")]


def _turns(events: list[Json], started: float | None) -> list[Json]:
    dialogue, edges = TurnBuilder(), _edge_ids(events)
    delay, reply = None, None
    passages: list[str] = []
    for event in events:
        kind, body = event.get("type"), section(event, "payload")
        key, name = text(body, "tool_call_id"), text(body, "function_name")
        start, end = (elapsed(started, epoch(body, field)) for field in ("timestamp", "end_timestamp"))
        dialogue.enter(dialogue.node or label(event, "node_name"))
        if kind == "rtf-node-transition":
            dialogue.enter(label(body, "node_name") or label(event, "node_name") or label(body, "node_id"))
        elif kind == "rtf-user-transcription" and body.get("final") is not False:
            dialogue.say("caller", text(body, "text"), start=start, end=end)
            reply = None
        elif kind == "rtf-bot-text":
            turn = dialogue.say(
                "agent", text(body, "text"), start=start, end=end, latency_seconds=delay, knowledge=passages
            )
            delay, passages, reply = None, [], reply or turn
        elif kind == "rtf-latency-measured":
            delay = latency(number(body, "latency_seconds"))
            if reply and reply["latency_seconds"] is None:
                reply["latency_seconds"], delay = delay, None
        elif kind == "rtf-function-call-start" and key not in edges:
            dialogue.invoke(key, name, body.get("arguments"))
        elif kind == "rtf-function-call-end" and key not in edges:
            dialogue.answer(key, _result(event), name=name)
            if name == KNOWLEDGE_TOOL:
                passages += _passages(_result(event))
    return dialogue.finish()


def _transfers(events: list[Json], started: float | None, kind: EndKind | None) -> list[Json]:
    transfers, requested = [], {}
    for event in events:
        key, moment = text(event, "payload", "tool_call_id"), elapsed(started, epoch(event, "timestamp"))
        result = str(at(event, "payload", "result"))
        if event.get("type") == "rtf-function-call-start":
            requested[key] = moment
        elif "transfer_success" in result:
            transfers.append({"requested_at": requested.get(key), "connected_at": moment, "succeeded": True})
        elif "transfer_failed" in result:
            transfers.append({"requested_at": requested.get(key), "succeeded": False})
    return transfers or ([{"succeeded": True}] if kind is EndKind.TRANSFER else [])


def list_calls(api: PlatformApi, since: datetime, cursor: Json | None) -> Listing:
    """Walks each workflow's runs, newest first. A run created meanwhile only pushes one onto the next page again."""
    cursor = cursor or {"workflows": [text(row, "id") for row in listed_rows(api.request(f"{API}/fetch"))], "page": 1}
    if not cursor["workflows"]:
        return Listing([], None)
    workflow, *others = cursor["workflows"]
    query = {"page": cursor["page"], "limit": PAGE_SIZE, "sort_by": "created_at", "sort_order": "desc"}
    try:
        reply = api.request(f"{API}/{segment(workflow)}/runs", query=query)
    except NotFound:
        reply = {"runs": []}
    runs = listed_rows(at(reply, "runs"))
    recent = [run for run in runs if (epoch(run, "created_at") or math.inf) >= since.timestamp()]
    following = {"workflows": others, "page": 1} if others else None
    if runs and len(recent) == len(runs) and cursor["page"] < (number(reply, "total_pages") or 0):
        following = cursor | {"page": cursor["page"] + 1}
    refs = [(CallRef(text(run, "id"), workflow), run) for run in recent]
    return Listing(
        [ref for ref, run in refs if run.get("is_completed") is not False],
        following,
        starts((ref, epoch(run, "created_at")) for ref, run in refs if run.get("is_completed") is False),
    )


def call_path(run: CallRef) -> str:
    return f"{API}/{segment(run.agent)}/runs/{segment(run.id)}"


def fetch_details(api: PlatformApi, run: Json) -> Json:
    """The prompts are those of the version that took the call; the workflow itself would give its draft."""
    workflow = text(run, "workflow_id")
    versions, workflows = listed(api.detail(f"{API}/{segment(workflow)}/versions")), listed(api.detail(f"{API}/fetch"))
    version = next((row for row in versions if text(row, "id") == text(run, "definition_id")), None)
    nodes, address = listed(version, "workflow_json", "nodes"), api.client.base_url
    site = "https://app.dograh.com" if address.host == "api.dograh.com" else f"{address.scheme}://{address.host}"
    return {
        "instructions": flow_prompt("", ((text(node, "data", "name"), text(node, "data", "prompt")) for node in nodes)),
        "agent_name": next((text(row, "name") for row in workflows if text(row, "id") == workflow), ""),
        # An API on a port of its own says nothing of where the dashboard is.
        "site": "" if address.port else site,
    }


SOURCE = Source(
    "Dograh",
    "id",
    recognises,
    read,
    KINDS.get,
    pull=Pull(
        "https://api.dograh.com",
        "X-API-Key",
        "",
        "An API key of the organisation that owns the workflows.",
        list_calls,
        call_path,
        address_hint="If you host Dograh yourself, the address of its API.",
        details=fetch_details,
    ),
    webhook=Webhook(
        (
            SetupStep(
                "In Dograh, store the secret as a bearer token credential. "
                "Dograh drops a plain header that looks secret."
            ),
            SetupStep(
                "Add a Webhook node that posts to this URL with that credential and this template. "
                "CallQA then fetches the run.",
                '{"workflow_id": "{{workflow_id}}", "workflow_run_id": "{{workflow_run_id}}"}',
            ),
        ),
        read_notice=read_notice,
        id_header="X-Dograh-Workflow-Run-Id",
        id_field="workflow_run_id",
    ),
)
