"""What a judgement holds against a call, as one list, with the step and the tool of each finding."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from cohorts.calls.transcript import ToolCall
from cohorts.rubric import METRICS, CriterionSpec, PhraseRule, Rubric, ToolRule
from cohorts.tags import DEAD_AIR, SAID_NOT_DONE, tag_label
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.transfer_success import transfer_success
from scoring.judge.offline.records import NOTHING_DONE
from scoring.judge.penalties import PENALTIES
from scoring.judge.tools import ToolUse
from scoring.judge.verdicts import WHOLE_CALL, CriterionVerdict, Judgement, MetricResult, Tag

# A source names where a finding comes from: `criterion:KEY`, `metric:NAME`, `tag:TAG`, or one of these two.
TRANSFER, TOOL = "transfer", "tool"
FALSE_CLAIM, SILENCE, LOOP = f"tag:{SAID_NOT_DONE}", f"tag:{DEAD_AIR}", "tag:ASSISTANT_IN_LOOP"
NO_FAULT_OF_THE_AGENT = ("HEARING_ISSUES", "USER_REQUESTING_FEATURE", "USER_DETECTS_AI")
SERIOUS_PENALTY = 4
QUOTED_PHRASE = re.compile(r"[\"“]")


class Severity(IntEnum):
    MINOR = 1
    MAJOR = 2
    CRITICAL = 3


@dataclass(frozen=True, kw_only=True)
class Finding:
    source: str
    name: str
    reason: str
    turns: tuple[int, ...]
    severity: Severity
    step: str = ""
    tool: ToolUse | None = None
    # The LLM's general sentence for it.
    fault: str = ""
    # A phrase that is said or missed has no other cause, whatever else happens in its turn.
    stands_alone: bool = False
    # The criterion wanted a deed, and the call has none.
    left_undone: bool = False

    @property
    def kind(self) -> str:
        return self.source.partition(":")[0]


def findings_of(judgement: Judgement, evidence: Evidence, rubric: Rubric) -> list[Finding]:
    found = list(_dead_transfer(evidence))
    for step in judgement.steps:
        held = (tag for tag in step.tags if tag.critical or tag.tag not in NO_FAULT_OF_THE_AGENT)
        found += (_of_tag(tag, step.node_name, evidence) for tag in held)
    found += (_of_criterion(each, evidence, rubric) for each in judgement.criteria if each.verdict == "fail")
    return found + [_of_metric(each, evidence) for each in judgement.metrics if each.passed is False]


def unchecked_sources(judgement: Judgement, evidence: Evidence) -> list[str]:
    """Where this call could not have shown a fault, so that the lack of one proves nothing."""
    sources = [f"criterion:{each.key}" for each in judgement.criteria if each.verdict == "unsure"]
    sources += [f"metric:{each.name}" for each in judgement.metrics if each.passed is None]
    if not evidence.tools_recorded:
        sources += [TOOL, FALSE_CLAIM]
    if all(turn.start is None and turn.latency_seconds is None for turn in evidence.call.turns):
        sources.append(SILENCE)
    if evidence.call.transfers and transfer_success(evidence).score is None:
        sources.append(TRANSFER)
    return sources


def _dead_transfer(evidence: Evidence) -> Iterator[Finding]:
    """It is a recorded fact, and ends the call for the caller, so it needs no metric in the rubric."""
    measured = transfer_success(evidence)
    tool = next((each for each in reversed(evidence.tools) if each.hands_over), None)
    if measured.score == 0:
        reason, turns = measured.reason, measured.turns or tuple(line.number for line in evidence.agent[-1:])
    elif measured.score is None and tool and tool.failure and tool.call.executed:
        reason, turns = f"{tool.call.name} failed ({tool.failure.rstrip('.')}).", (tool.turn,)
    else:
        return
    step = _step_of(turns, evidence)
    yield Finding(source=TRANSFER, name="", reason=reason, turns=turns, severity=Severity.MAJOR, step=step, tool=tool)


def _of_tag(tag: Tag, step: str, evidence: Evidence) -> Finding:
    source, turns = f"tag:{tag.tag}", _within(tag.turns, evidence)
    tool = _named_tool(tag.reason, turns, evidence)
    if source == FALSE_CLAIM and not (tool and tool.failure):
        tool = next((each for each in evidence.tools if each.turn in turns and each.failure), None)
    elif source == SILENCE:
        tool = next((each for each in evidence.tools if each.turn in turns), None)
    return Finding(
        source=source,
        name=tag_label(tag.tag),
        reason=tag.reason,
        turns=turns,
        severity=_severity(tag.critical, matters=PENALTIES.get(tag.tag, 0) >= SERIOUS_PENALTY),
        step="" if step == WHOLE_CALL else step,
        tool=tool,
        fault=tag.fault,
    )


def _of_criterion(verdict: CriterionVerdict, evidence: Evidence, rubric: Rubric) -> Finding:
    spec, turns = rubric.criterion(verdict.key), _within(verdict.turns, evidence)
    return Finding(
        source=f"criterion:{verdict.key}",
        name=rubric.name_of(verdict.key, verdict.name),
        reason=verdict.reason,
        turns=turns,
        severity=_severity(verdict.critical, matters=verdict.weight > 0),
        step=_step_of(turns, evidence),
        tool=_named_tool(verdict.reason, turns, evidence),
        fault=verdict.fault,
        stands_alone=bool(spec and (isinstance(spec.rule, PhraseRule) or QUOTED_PHRASE.search(spec.wording))),
        left_undone=_wants_a_deed(verdict, spec) and all(each.only_reads or each.hands_over for each in evidence.tools),
    )


def _wants_a_deed(verdict: CriterionVerdict, spec: CriterionSpec | None) -> bool:
    if spec and isinstance(spec.rule, ToolRule):
        wanted = ToolUse(0, ToolCall(name=spec.rule.tool))
        return not (verdict.turns or wanted.only_reads or wanted.hands_over)
    return verdict.reason.endswith(NOTHING_DONE)


def _of_metric(metric: MetricResult, evidence: Evidence) -> Finding:
    turns = _within(metric.turns, evidence)
    return Finding(
        source=f"metric:{metric.name}",
        name=METRICS[metric.name].label,
        reason=metric.reason,
        turns=turns,
        severity=_severity(metric.critical, matters=metric.weight > 0),
        step=_step_of(turns, evidence),
        tool=_named_tool(metric.reason, turns, evidence),
        fault=metric.fault,
    )


def _severity(critical: bool, *, matters: bool) -> Severity:
    return Severity.CRITICAL if critical else Severity.MAJOR if matters else Severity.MINOR


def _within(turns: tuple[int, ...], evidence: Evidence) -> tuple[int, ...]:
    """A call that was sent again may be shorter than the one that was judged."""
    return tuple(turn for turn in turns if 0 <= turn < len(evidence.lines))


def _step_of(turns: tuple[int, ...], evidence: Evidence) -> str:
    """A fault that is spread over the call has no step."""
    starts = [step.first_turn for step in evidence.steps]
    cited = Counter(evidence.steps[bisect_right(starts, turn) - 1].node_name for turn in reversed(turns))
    name, count = cited.most_common(1)[0] if cited else (WHOLE_CALL, 0)
    return name if name != WHOLE_CALL and 2 * count >= len(turns) else ""


def _named_tool(reason: str, turns: tuple[int, ...], evidence: Evidence) -> ToolUse | None:
    """A turn often holds several tools, so only one that the reason names is taken to be at fault."""
    cited = (each for each in evidence.tools if each.turn in turns and each.call.name and each.call.name in reason)
    return max(cited, key=lambda each: (len(each.call.name), bool(each.failure)), default=None)
