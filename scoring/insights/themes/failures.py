"""What went wrong in one call. Findings that share a cause become one failure, described without the call's subject."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scoring.insights.themes.findings import FALSE_CLAIM, LOOP, SILENCE, TOOL, TRANSFER, Finding, Severity
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import metric_named
from scoring.judge.text import quoted, shortened

MOST_PER_CALL = 20
TITLE_LENGTH = 200
GENERAL = "general"
SENTIMENT = "metric:sentiment"
# How a caller reacts to a fault. Each is a failure of its own only where nothing went wrong before it.
REACTIONS = ("tag:USER_FRUSTRATED", "tag:USER_NOT_UNDERSTANDING", "tag:UNCLEAR_CONVERSATION", SENTIMENT)
# A turn can be both late and wrong, for two reasons.
CHANNELS = {
    SILENCE: "timing",
    "metric:latency": "timing",
    "metric:transfer_wait_time": "transfer",
    "metric:overlapping_speech": "overlap",
    "metric:word_error_rate": "hearing",
}
# These explain a criterion that fails on the same turn.
CAUSES = (TRANSFER, FALSE_CLAIM, TOOL, LOOP)
# These explain why a call's deed was never done.
DEAD_ENDS = (TRANSFER, LOOP)
NO_EMPATHY = "tag:ASSISTANT_LACKS_EMPATHY"
TITLES = {
    TRANSFER: "Transfers do not connect",
    FALSE_CLAIM: "The agent says it has done something that no tool did",
    LOOP: "The agent repeats itself",
    SILENCE: "Callers wait in silence",
    "tag:ASSISTANT_REPLY_IMPROPER": "The agent gives a rude or broken reply",
    NO_EMPATHY: "The agent passes over an upset caller",
    "tag:USER_FRUSTRATED": "Callers get frustrated",
    "tag:USER_NOT_UNDERSTANDING": "Callers do not follow the agent",
    "tag:UNCLEAR_CONVERSATION": "The agent and the caller talk past each other",
    "metric:latency": "The agent is slow to answer",
    "metric:overlapping_speech": "The agent talks over the caller",
    "metric:word_error_rate": "Speech recognition mishears the caller",
    "metric:transfer_success": "Transfers connect only after a failed try",
    "metric:transfer_wait_time": "Callers wait long for a transfer",
}
TITLES_WITH_A_TOOL = {
    FALSE_CLAIM: "The agent says it is done after {} failed",
    TOOL: "{} fails",
    SILENCE: "Callers wait in silence while {} runs",
}
TALLY = re.compile(r" \d+ turns have a fault\.$")
# The offline judge has one sentence for each kind of fault. These take the call's words and figures out of it again.
WITHOUT_PARTICULARS = (
    (r"(said|given|repeated) “.*?”(?=,|\.?$)", r"\1 something"),
    (r"from “.*” to “.*”", "on"),
    (r"has “.*”", "has it"),
    (r":? “.*”| \(.*\)|\.$", ""),
    (r"\d+", "many"),
    (r", which", " that"),
)
# Speech with quotation marks of its own hides where a quotation ends.
NESTED_QUOTATION = re.compile(r"“[^”]*“|”[^“]*”")


@dataclass(frozen=True, kw_only=True)
class Failure:
    """Failures of one family are one theme, unless `by_meaning` lets their wording tell them apart."""

    source: str
    family: tuple[str, ...]
    # A title that holds nothing of the call, and one that may.
    label: str
    title: str = ""
    wording: str = ""
    by_meaning: bool = False
    step: str
    tool: str
    turns: tuple[int, ...]
    reason: str
    severity: Severity
    effects: tuple[str, ...]


def failures_of(
    findings: Sequence[Finding], evidence: Evidence, *, offline: bool, withdrawn: Sequence[Finding] = ()
) -> list[Failure]:
    """`withdrawn` are the judge's findings that a person overruled. A metric that only followed one goes with it."""
    causes: list[tuple[Finding, list[Finding]]] = []
    standing = (each for each in findings if each.kind != "metric" or not any(_explains(w, each) for w in withdrawn))
    for finding in sorted(map(_blaming_its_tool, standing), key=_precedence):
        explaining = [effects for cause, effects in causes if _explains(cause, finding)]
        for effects in explaining:
            effects.append(finding)
        # A caller who only sounds unhappy may have rung about something sad.
        if not explaining and finding.source != SENTIMENT:
            causes.append((finding, [finding]))
    return [_described(cause, effects, evidence, offline) for cause, effects in causes[:MOST_PER_CALL]]


def _blaming_its_tool(finding: Finding) -> Finding:
    failure = finding.tool.failure.rstrip(".") if finding.tool else ""
    is_blamed = failure and (finding.kind == "criterion" or (finding.kind == "metric" and failure in finding.reason))
    return replace(finding, source=TOOL) if is_blamed else finding


def _precedence(finding: Finding) -> tuple[bool, bool, int]:
    """What happened comes before what was left out, and the caller's reaction last."""
    order, is_cause = (*CAUSES, "tag", "criterion", "metric"), finding.source in CAUSES
    is_omission = not (finding.turns or is_cause)
    return finding.source in REACTIONS, is_omission, order.index(finding.source if is_cause else finding.kind)


def _explains(cause: Finding, finding: Finding) -> bool:
    if finding.fault and finding.fault == cause.fault and finding.source != cause.source:
        return True
    if finding.stands_alone:
        return False
    if finding.left_undone:
        return cause.source in DEAD_ENDS or cause.left_undone
    if cause.source == TRANSFER and finding.source == "metric:transfer_success":
        return True
    if finding.source in REACTIONS or (finding.source == NO_EMPATHY and cause.source in CAUSES):
        came_first = bool(cause.turns) and (not finding.turns or min(cause.turns) <= max(finding.turns))
        return came_first and cause.source != finding.source
    return _is_at_the_same_place(cause, finding)


def _is_at_the_same_place(cause: Finding, finding: Finding) -> bool:
    if CHANNELS.get(cause.source) != CHANNELS.get(finding.source) or set(cause.turns).isdisjoint(finding.turns):
        return False
    if finding.source in (FALSE_CLAIM, TOOL) and finding.tool:
        return cause.tool is not None and cause.tool.call.name == finding.tool.call.name
    if finding.kind != "metric":
        return finding.kind == "criterion" and cause.source in CAUSES
    covers_most = 2 * len(set(cause.turns) & set(finding.turns)) >= len(finding.turns)
    same_tool = cause.tool is not None and cause.tool is finding.tool
    return same_tool or TALLY.sub("", cause.reason) in finding.reason or (covers_most and cause.kind != "metric")


def _described(cause: Finding, effects: list[Finding], evidence: Evidence, offline: bool) -> Failure:
    source, tool = cause.source, shortened(cause.tool.call.name, 100) if cause.tool else ""
    plain = Failure(
        source=source,
        family=(source,),
        label=TITLES.get(source) or (cause.name if cause.kind == "tag" else f"The agent fails “{cause.name}”"),
        step=cause.step,
        tool=tool,
        turns=cause.turns,
        reason=cause.reason,
        severity=max(each.severity for each in effects),
        effects=tuple(dict.fromkeys(each.name for each in effects if each.name)),
    )
    if source == TRANSFER:
        return plain
    if cause.tool and source in TITLES_WITH_A_TOOL:
        label = TITLES_WITH_A_TOOL[source].format(tool)
        return replace(plain, family=(source, tool), label=label, wording=cause.tool.failure)
    if cause.fault:
        title = shortened(cause.fault, TITLE_LENGTH).rstrip(".")
        return replace(plain, family=(source, GENERAL), title=title, wording=title, by_meaning=True)
    if source == LOOP and (said := _cited_words(cause, evidence)):
        title = f"The agent keeps repeating {quoted(shortened(said, 80))}"
        return replace(plain, family=(source, "said"), title=title, wording=said, by_meaning=True)
    if cause.kind == "tag" and cause.step and source != FALSE_CLAIM:
        return replace(plain, family=(source, "at", cause.step), label=f"{plain.label} at the step “{cause.step}”")
    if cause.kind == "metric":
        if offline and metric_named(source.partition(":")[2]).judged and not NESTED_QUOTATION.search(cause.reason):
            sentence = _kind_of_fault(cause)
            return replace(plain, family=(source, sentence), label=sentence)
        return plain
    return replace(plain, wording=_cited_words(cause, evidence))


def _kind_of_fault(finding: Finding) -> str:
    sentence = TALLY.sub("", finding.reason)
    if finding.tool and sentence.startswith(finding.tool.call.name):
        sentence = "A tool" + sentence.removeprefix(finding.tool.call.name)
    for pattern, replacement in WITHOUT_PARTICULARS:
        sentence = re.sub(pattern, replacement, sentence)
    return shortened(sentence, TITLE_LENGTH)


def _cited_words(finding: Finding, evidence: Evidence) -> str:
    turns = (evidence.call.turns[number] for number in reversed(finding.turns))
    return next((turn.text for turn in turns if turn.role == "agent" and turn.text.strip()), "")
