"""Vapi: an `end-of-call-report` webhook, or a call from the REST API."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase

from cohorts.calls.platforms.api import PlatformApi, PullError, segment
from cohorts.calls.platforms.description import SetupStep, Source, Webhook
from cohorts.calls.platforms.history import PAGE_SIZE, CallRef, Listing, Pull, flow_prompt, listed_rows, starts
from cohorts.calls.platforms.payload import (
    Json,
    at,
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
from cohorts.calls.platforms.signatures import header, is_recent, same, signs, verify_token
from cohorts.calls.platforms.turns import NO_RESULT, STILL_PENDING, TurnBuilder, is_notice
from cohorts.calls.transcript import EndKind, Role

LARGEST_PAGE = 1000
BASIC_PLAN_DAYS = 14
PLAN_COVERS = re.compile(r"last (\d{1,4}) days")
# Vapi's clock may be ahead of ours.
CLOCK_MARGIN = timedelta(minutes=5)
PLACEHOLDER = re.compile(r"\{\{ ?([\w.]{1,100}) ?\}\}")
# Among the variables, these hold the address at which the call can be joined, and the telephony account.
PLUMBING = {"call", "transport", "phoneNumber", "assistant", "monitor"}
REPORT = "end-of-call-report"
LIVE_STATUSES = {"scheduled", "queued", "ringing", "in-progress", "forwarding"}
ROLES: dict[str, Role] = {"bot": "agent", "assistant": "agent", "user": "caller"}
TRANSFER_OUTCOMES = dict.fromkeys(("connected", "completed"), True) | dict.fromkeys(
    ("no-answer", "busy", "voicemail", "failed", "cancelled"), False
)
# Vapi has about 600 end reasons. The first pattern that matches decides.
REASONS = {
    EndKind.TRANSFER_FAILED: (
        "*error-transfer-failed *error-warm-transfer-* call.forwarding.operator-busy call.forwarding.no-answer "
        "customer-ended-call-*transfer*"
    ),
    EndKind.TRANSFER: "assistant-forwarded-call *.hook-executed-transfer",
    EndKind.CALLER_HANGUP: "customer-ended-call",
    EndKind.AGENT_HANGUP: "assistant-ended-call* assistant-said-end-call-phrase",
    EndKind.COMPLETED: "hangup manually-canceled vonage-completed *-completed-call",
    EndKind.VOICEMAIL: "voicemail",
    EndKind.NO_ANSWER: "customer-did-not-answer customer-busy",
    EndKind.SILENCE: "silence-timed-out",
    EndKind.TIME_LIMIT: "exceeded-max-duration",
    EndKind.ERROR: (
        "*error* *failed* assistant-request-* assistant-not-* assistant-join-timed-out worker-shutdown "
        "phone-call-provider-* sip-outbound-*"
    ),
}


def recognises(payload: Json) -> bool:
    return "type" in section(payload, "message") or any(
        mark in payload for mark in ("orgId", "endedReason", "artifact")
    )


def read(payload: Json) -> Json | None:
    report = section(payload, "message") or payload
    if report is not payload or "call" in report:
        # The report's `call` is a copy made when the call was created: good for ids, stale for outcomes.
        call = section(report, "call")
        if text(report, "type") not in (REPORT, ""):
            return None
    else:
        call = report
        if text(call, "status") in LIVE_STATUSES:
            return None
    artifact, reason = section(report, "artifact"), label(report, "endedReason")
    log = rows(report, "artifact", "messages") or rows(report, "messages")
    assistant = section(report, "assistant") or section(call, "assistant")
    started, duration, kind = epoch(report, "startedAt"), number(report, "durationSeconds"), end_kind(reason)
    latencies = listed(artifact, "performanceMetrics", "turnLatencies")
    agent = label(call, "assistantId") or label(call, "squadId") or label(call, "workflowId")
    variables = section(call, "assistantOverrides", "variableValues") | section(
        call, "squadOverrides", "variableValues"
    )
    variables |= {name: value for name, value in section(artifact, "variableValues").items() if name not in PLUMBING}
    recording = link(
        at(artifact, "recording", "mono", "combinedUrl"),
        artifact.get("recordingUrl"),
        report.get("recordingUrl"),
        at(artifact, "recording", "stereoUrl"),
        artifact.get("presignedMonoUrl"),
    )
    return {
        "external_id": text(call, "id"),
        "agent": agent or label(assistant, "name"),
        "agent_version": _version(report, call),
        "started_at": iso(started or epoch(call, "createdAt")),
        "duration_seconds": elapsed(started, epoch(report, "endedAt")) if duration is None else duration,
        "disconnection_reason": reason,
        "disconnection_kind": kind,
        "voicemail": _heard_a_greeting(kind, log),
        "recording_url": recording,
        "trace_url": f"https://dashboard.vapi.ai/calls/{segment(text(call, 'id'))}",
        "instructions": _instructions(log, assistant, section(call, "squad"), variables),
        "extracted": _extracted(section(report, "analysis"), artifact),
        "metadata": {
            **section(call, "metadata"),
            **known(
                agent_name=_agent_name(call, assistant, artifact),
                agent_tools=None if call.get("squadId") or call.get("squad") else _tool_names(assistant),
                call_type=text(call, "type"),
                customer_number=text(report, "customer", "number") or text(call, "customer", "number"),
                agent_number=text(report, "phoneNumber", "number")
                or text(artifact, "variableValues", "phoneNumber", "number"),
                variables=variables,
                end_detail=text(report, "endedMessage"),
                agent_interruptions=at(artifact, "performanceMetrics", "numAssistantInterrupted"),
                caller_interruptions=at(artifact, "performanceMetrics", "numUserInterrupted"),
            ),
        },
        # A custom LLM may run tools that Vapi never sees.
        "tools_recorded": True if log and text(assistant, "model", "provider") != "custom-llm" else None,
        "transfers": _transfers(artifact, kind),
        "turns": _dialogue(log, artifact, started).finish([number(row, "turnLatency", per=1000) for row in latencies]),
    }


def end_kind(reason: str) -> EndKind | None:
    matches = (kind for kind, patterns in REASONS.items() if any(fnmatchcase(reason, one) for one in patterns.split()))
    return next(matches, None)


def _heard_a_greeting(kind: EndKind | None, log: list[Json]) -> bool | None:
    # If nobody answered and yet the far end spoke, it was a recorded greeting.
    greeted = kind is EndKind.NO_ANSWER and any(row.get("role") == "user" for row in log)
    return greeted or None


def _version(report: Json, call: Json) -> str:
    name = "squadVersion" if text(call, "squadId") and not text(call, "assistantId") else "assistantVersion"
    places = (report, call, *listed(report, "artifact", "assistantActivations")[:1])
    return next(filter(None, (label(place, name) for place in places)), "")


def _agent_name(call: Json, assistant: Json, artifact: Json) -> str:
    first = next((text(row, "assistantName") for row in listed(artifact, "assistantActivations")), "")
    if text(call, "squadId") and not text(call, "assistantId"):
        return text(call, "squad", "name") or (first and f"{first}'s squad")
    return text(assistant, "name") or first


def _instructions(log: list[Json], assistant: Json, squad: Json, variables: Json) -> str:
    """The unfilled prompt if the variables explain all that was said, since an LLM's provider can cache that."""
    said, unfilled = _system_prompt(log, "message"), _system_prompt(listed(assistant, "model", "messages"), "content")
    if not said or said == _filled(unfilled, variables, most=len(said)):
        said = unfilled
    members = [section(member, "assistant") for member in listed(squad, "members")]
    prompts = [(text(each, "name"), _system_prompt(listed(each, "model", "messages"), "content")) for each in members]
    return flow_prompt(said, ((name, prompt) for name, prompt in prompts if prompt not in said))


def _filled(prompt: str, variables: Json, *, most: int) -> str | None:
    """None if it would be far longer than `most`."""
    pieces = PLACEHOLDER.split(prompt)
    pieces[1::2] = [text(variables, *name.split(".")) for name in pieces[1::2]]
    return "".join(pieces).strip() if sum(map(len, pieces)) <= 2 * most else None


def _system_prompt(messages: list[Json], field: str) -> str:
    return "\n\n".join(dict.fromkeys(text(row, field) for row in messages if at(row, "role") == "system")).strip()


def _extracted(analysis: Json, artifact: Json) -> Json:
    verdict = analysis.get("successEvaluation")
    outputs = section(artifact, "structuredOutputs")
    return {
        **known(
            call_summary=text(analysis, "summary"),
            call_successful={"true": True, "false": False}.get(text(verdict).lower(), verdict),
        ),
        **section(analysis, "structuredData"),
        **{text(output, "name") or key: at(output, "result") for key, output in outputs.items()},
    }


def _dialogue(log: list[Json], artifact: Json, started: float | None) -> TurnBuilder:
    dialogue = TurnBuilder()
    nodes = {
        (text(row, "role"), number(row, "time")): label(node, "nodeName")
        for node in listed(artifact, "nodes")
        for row in listed(node, "messages")
        if number(row, "time")
    }
    # A squad's steps are its members. One assistant alone is no flow.
    members = [name for row in log if (name := label(row, "assistantName"))]
    in_squad = len(set(members)) > 1
    dialogue.enter(members[0] if in_squad else "")
    for row in log:
        role = text(row, "role")
        dialogue.enter(label(row, "assistantName") if in_squad else nodes.get((role, number(row, "time")), ""))
        if role in ROLES:
            start = number(row, "secondsFromStart")
            start = elapsed(started, epoch(row, "time")) if start is None else start
            length = elapsed(epoch(row, "time"), epoch(row, "endTime")) or number(row, "duration", per=1000)
            end = start + length if start is not None and length else None
            dialogue.say(ROLES[role], text(row, "message"), start=start, end=end)
        elif role == "tool_call_result":
            fault, result = row.get("error") or None, row.get("result")
            fault = fault or (NO_RESULT if is_notice(result, NO_RESULT) else None)
            if result in (None, "") or is_notice(result, NO_RESULT) or is_notice(result, STILL_PENDING):
                result = fault
            dialogue.answer(text(row, "toolCallId"), result, name=text(row, "name"), error=True if fault else None)
        for tool in listed(row, "toolCalls"):
            dialogue.invoke(text(tool, "id"), text(tool, "function", "name"), at(tool, "function", "arguments"))
    return dialogue


def _tool_names(assistant: Json) -> list[str] | None:
    """None unless all are named: an MCP server's are not, nor are those that the assistant lists only by id."""
    tools = listed(assistant, "model", "tools")
    names = [text(tool, "function", "name") or text(tool, "name") or text(tool, "type") for tool in tools]
    ids = [text(tool, "id") for tool in tools]
    is_whole = all(each in ids for each in listed(assistant, "model", "toolIds"))
    return sorted({*names} - {""}) if is_whole and all(text(tool, "type") != "mcp" for tool in tools) else None


def _transfers(artifact: Json, kind: EndKind | None) -> list[Json]:
    transfers = [{"succeeded": TRANSFER_OUTCOMES.get(text(row, "status"))} for row in listed(artifact, "transfers")]
    if kind in (EndKind.TRANSFER, EndKind.TRANSFER_FAILED):
        transfers = transfers or [{"succeeded": None}]
        if transfers[-1]["succeeded"] is None:
            transfers[-1]["succeeded"] = kind is EndKind.TRANSFER
    return transfers


def verify(raw_body: bytes, headers: Mapping[str, str], secret: str, now: datetime) -> bool:
    """Accepts the shared secret, a bearer token, or an HMAC credential with Vapi's default headers."""
    if same(header(headers, "x-vapi-secret"), secret) or verify_token(raw_body, headers, secret, now):
        return True
    sent, signature = header(headers, "x-timestamp"), header(headers, "x-signature")
    if sent and not is_recent(sent, now, timedelta(minutes=30)):
        return False
    # A credential may be set to sign the body alone, and then sends no timestamp.
    signed = sent.encode() + b"." + raw_body if sent else raw_body
    return any(
        signs(signature.removeprefix(f"{algorithm}="), signed, secret, algorithm)
        for algorithm in ("sha256", "sha512", "sha1")
    )


def list_calls(api: PlatformApi, since: datetime, cursor: Json | None) -> Listing:
    """Vapi refuses a start date beyond what the account's plan keeps, so that is asked for instead."""
    try:
        return _list_since(api, since, cursor)
    except PullError as error:
        stated = PLAN_COVERS.search(error.reply)
        days = int(stated[1]) if stated else BASIC_PLAN_DAYS
        kept_since = datetime.now(UTC) - timedelta(days=days) + CLOCK_MARGIN
        if not (stated or error.status == 400) or since >= kept_since:
            raise
    return replace(_list_since(api, kept_since, cursor), kept_days=days)


def _list_since(api: PlatformApi, since: datetime, cursor: Json | None) -> Listing:
    """Vapi lists newest first with no cursor, so ours is the oldest creation time and the calls seen at it."""
    before, seen = text(cursor, "before"), listed(cursor, "seen")
    # A campaign creates many calls in one millisecond, so the page grows until it gets past them.
    limit = min(PAGE_SIZE + len(seen), LARGEST_PAGE)
    bound = "createdAtLe" if len(seen) < LARGEST_PAGE else "createdAtLt"
    start = since.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    # By last change, because a scheduled call is created long before it is made.
    calls = listed_rows(api.request("/call", query={"limit": limit, "updatedAtGe": start, bound: before}))
    fresh = [call for call in calls if text(call, "id") not in seen]
    following = None
    if len(calls) >= limit and fresh:
        oldest = text(min(calls, key=lambda call: epoch(call, "createdAt") or math.inf), "createdAt")
        following = {"before": oldest, "seen": [text(call, "id") for call in calls if call.get("createdAt") == oldest]}
    begun = (call for call in fresh if text(call, "status") in LIVE_STATUSES - {"scheduled"})
    return Listing(
        [CallRef(text(call, "id"), payload=call) for call in fresh if text(call, "status") not in LIVE_STATUSES],
        following,
        starts((CallRef(text(call, "id")), epoch(call, "createdAt")) for call in begun),
    )


def call_path(call: CallRef) -> str:
    return f"/call/{segment(call.id)}"


SERVER_SETTINGS = """{
  "serverMessages": ["end-of-call-report"],
  "server": {
    "url": "$url",
    "headers": {"X-Vapi-Secret": "$secret"},
    "backoffPlan": {"type": "exponential", "maxRetries": 5, "baseDelaySeconds": 2}
  }
}"""
SOURCE = Source(
    "Vapi",
    "call.id",
    recognises,
    read,
    end_kind,
    pull=Pull(
        "https://api.vapi.ai",
        "Authorization",
        "Bearer ",
        "A private key, from API Keys in Vapi's dashboard. The public key does not work.",
        list_calls,
        call_path,
        recording=lambda _, call: f"{call_path(call)}/mono-recording",
    ),
    webhook=Webhook(
        (
            SetupStep(
                "In Vapi, give the assistant these settings. "
                "Do so only if it has no server URL that answers tool calls or transfers.",
                SERVER_SETTINGS,
            ),
            SetupStep("A bearer or HMAC credential with the same secret works in place of the header."),
        ),
        verify,
        warning="Vapi sends each event to one URL only. Replacing a URL that answers tool calls breaks live calls.",
    ),
)
