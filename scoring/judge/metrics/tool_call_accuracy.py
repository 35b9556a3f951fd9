"""Whether the agent's tool calls were accepted, needed and truthfully reported."""

import re
from collections.abc import Iterator

from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.metrics.scale import Fault, with_false_claims, with_faults
from scoring.judge.text import counted
from scoring.judge.tools import ToolUse
from scoring.judge.verdicts import Measurement

# A full calendar or a server that is down is not the agent's doing.
NOT_THE_AGENTS_FAULT = re.compile(
    r"time[d ]*out|unavailable|not available|no longer|taken|sold out|fully booked|conflict|server|internal|\b5\d\d\b"
    r"|connection|never ran|declined|\bno (?:\w+ ){0,3}availab",
    re.IGNORECASE,
)
BAD_ARGUMENTS = re.compile(
    r"missing|required|malformed|parameter|argument|format|unknown (?:tool|function)", re.IGNORECASE
)


def tool_call_accuracy(evidence: Evidence) -> Measurement:
    left_out = sum(claim.failed_tool is None for claim in evidence.false_claims)
    if not evidence.tools and not left_out:
        return Measurement(reason="The call has no tool calls.")
    faults = [Fault(claim.turn, 1, claim.reason) for claim in evidence.false_claims] + list(_faulty_calls(evidence))
    score = 100 * (1 - sum(fault.severity for fault in faults) / (len(evidence.tools) + left_out))
    flawless = f"Of {counted(len(evidence.tools), 'tool call')}, none was rejected, needlessly repeated or misreported."
    return with_faults(score, faults, flawless=flawless)


def _faulty_calls(evidence: Evidence) -> Iterator[Fault]:
    invented = {id(each.tool): each.reason for each in evidence.invented_identifiers}
    answered: dict[tuple[str, str], str] = {}
    for tool in evidence.tools:
        name, key = tool.call.name, (tool.call.name, tool.arguments_text)
        if id(tool) in invented:
            yield Fault(tool.turn, 1, invented[id(tool)])
        elif _is_rejected(tool):
            yield Fault(tool.turn, 0.9, f"{name} was rejected ({tool.failure.rstrip('.')}).")
        elif tool.result_text and answered.get(key) == tool.result_text and not (tool.failure and not tool.only_reads):
            yield Fault(tool.turn, 0.5, f"{name} was called again with the same arguments and the same result.")
        answered[key] = tool.result_text


def _is_rejected(tool: ToolUse) -> bool:
    """A lookup that finds nothing may have been given a wrong number by the caller, and a transfer may ring out."""
    if tool.only_reads or tool.hands_over:
        return bool(BAD_ARGUMENTS.search(tool.failure))
    return bool(tool.failure) and not NOT_THE_AGENTS_FAULT.search(tool.failure)


def _amend(measured: Measurement, evidence: Evidence) -> Measurement:
    if not evidence.tools and not (evidence.tools_recorded and measured.turns):
        return Measurement(reason="The call has no tool calls.")
    return with_false_claims(measured, evidence)


METRIC = Metric(
    measure=tool_call_accuracy,
    question=(
        "Was each tool the right one, at the right time, with arguments that match the call? Was a needed call "
        "left out, or a result misreported? A tool's own outage is no fault of the agent."
    ),
    amend=_amend,
)
