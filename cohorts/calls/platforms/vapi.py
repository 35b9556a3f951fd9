"""Vapi: an `end-of-call-report` webhook, or a call from the REST API."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase

import httpx2

from cohorts.calls.platforms.history import (
    PAGE_SIZE,
    HistoryPage,
    Pull,
    Wanted,
    earliest,
    listing,
    request,
)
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
from cohorts.calls.platforms.turns import TurnBuilder
from cohorts.calls.transcript import EndKind, Role

LARGEST_PAGE = 1000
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
    return {
        "external_id": text(call, "id"),
        "agent": agent or label(assistant, "name"),
        "agent_version": label(report, "assistantVersion") or label(call, "assistantVersion"),
        "started_at": iso(started or epoch(call, "createdAt")),
        "duration_seconds": elapsed(started, epoch(report, "endedAt")) if duration is None else duration,
        "disconnection_reason": reason,
        "disconnection_kind": kind,
        "voicemail": _reached_voicemail(kind, log),
        "recording_url": link(
            at(artifact, "recording", "mono", "combinedUrl"),
            artifact.get("recordingUrl"),
            report.get("recordingUrl"),
            at(artifact, "recording", "stereoUrl"),
        ),
        "instructions": _system_prompt(log, "message")
        or _system_prompt(listed(assistant, "model", "messages"), "content"),
        "extracted": _extracted(section(report, "analysis"), artifact),
        "metadata": {
            **section(call, "metadata"),
            **known(
                agent_name=text(assistant, "name") or _first_assistant_name(artifact),
                call_type=text(call, "type"),
                customer_number=text(report, "customer", "number") or text(call, "customer", "number"),
                # `artifact.variableValues` is left out: it holds the address at which the call can be joined.
                variables=section(call, "assistantOverrides", "variableValues"),
                end_detail=text(report, "endedMessage"),
                agent_interruptions=at(artifact, "performanceMetrics", "numAssistantInterrupted"),
                caller_interruptions=at(artifact, "performanceMetrics", "numUserInterrupted"),
            ),
        },
        "transfers": _transfers(artifact, kind),
        "turns": _dialogue(log, artifact, started).finish([number(row, "turnLatency", per=1000) for row in latencies]),
    }


def end_kind(reason: str) -> EndKind | None:
    matches = (kind for kind, patterns in REASONS.items() if any(fnmatchcase(reason, one) for one in patterns.split()))
    return next(matches, None)


def _reached_voicemail(kind: EndKind | None, log: list[Json]) -> bool | None:
    # If nobody answered and yet the far end spoke, it was a recorded greeting.
    greeted = kind is EndKind.NO_ANSWER and any(row.get("role") == "user" for row in log)
    return True if kind is EndKind.VOICEMAIL or greeted else None


def _first_assistant_name(artifact: Json) -> str:
    return next((text(row, "assistantName") for row in listed(artifact, "assistantActivations")), "")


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
    for row in log:
        role = text(row, "role")
        dialogue.enter(nodes.get((role, number(row, "time")), ""))
        if role in ROLES:
            start = number(row, "secondsFromStart")
            start = elapsed(started, epoch(row, "time")) if start is None else start
            length = elapsed(epoch(row, "time"), epoch(row, "endTime")) or number(row, "duration", per=1000)
            end = start + length if start is not None and length else None
            dialogue.say(ROLES[role], text(row, "message"), start=start, end=end)
        elif role == "tool_call_result":
            result = row.get("result") or known(error=row.get("error")) or None
            dialogue.answer(text(row, "toolCallId"), result, name=text(row, "name"))
        for tool in listed(row, "toolCalls"):
            dialogue.invoke(text(tool, "id"), text(tool, "function", "name"), at(tool, "function", "arguments"))
    return dialogue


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


def fetch_page(
    client: httpx2.Client, *, since: datetime, cursor: Json | None = None, wanted: Wanted = list
) -> HistoryPage:
    """Vapi lists newest first with no cursor, so ours is the oldest creation time and the calls seen at it."""
    before, seen = text(cursor, "before"), listed(cursor, "seen")
    # A campaign creates many calls in one millisecond, so the page grows until it gets past them.
    limit = min(PAGE_SIZE + len(seen), LARGEST_PAGE)
    bound = "createdAtLe" if len(seen) < LARGEST_PAGE else "createdAtLt"
    start = since.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    # By last change, because a scheduled call is created long before it is made.
    calls = listing(request(client, "/call", query={"limit": limit, "updatedAtGe": start, bound: before}))
    fresh = [call for call in calls if text(call, "id") not in seen]
    following = None
    if len(calls) >= limit and fresh:
        oldest = text(min(calls, key=lambda call: epoch(call, "createdAt") or math.inf), "createdAt")
        following = {"before": oldest, "seen": [text(call, "id") for call in calls if call.get("createdAt") == oldest]}
    finished = wanted(text(call, "id") for call in fresh if text(call, "status") not in LIVE_STATUSES)
    return HistoryPage(
        tuple(call for call in fresh if text(call, "id") in finished),
        following,
        earliest(epoch(call, "createdAt") for call in fresh if text(call, "status") in LIVE_STATUSES - {"scheduled"}),
    )


PULL = Pull("https://api.vapi.ai", "Authorization", "Bearer ", fetch_page)
