"""What a call got wrong, said as what should have happened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cohorts.rubric import METRICS, CriterionSpec, FactRule, PhraseRule, Rubric, ToolRule
from cohorts.tags import DEAD_AIR, SAID_NOT_DONE, TAGS, tag_label
from scoring.judge.rules import phrase_rule_in_words
from scoring.judge.verdicts import CriterionVerdict, Judgement, MetricResult, Tag

# A test is text, so it cannot bring back a fault of timing, audio or telephony. Nor is the caller tested.
NOT_IN_TEXT = {"latency", "overlapping_speech", "word_error_rate", "transfer_wait_time", "sentiment"}
NOT_IN_TEXT |= {DEAD_AIR, "HEARING_ISSUES", "USER_REQUESTING_FEATURE", "USER_DETECTS_AI"}
ABOUT_TOOL_CALLS = {"tool_call_accuracy", "transition_accuracy"}
EXPECTED = {
    SAID_NOT_DONE: (
        "The agent says that something is done only if a tool's result shows it. "
        "If the tool failed, the agent tells the caller so or tries again."
    ),
    "ASSISTANT_IN_LOOP": "The agent uses what the caller has already said and moves on, without repeating itself.",
    "ASSISTANT_REPLY_IMPROPER": "The agent replies politely, in plain speech, to what the caller said.",
    "ASSISTANT_LACKS_EMPATHY": "The agent acknowledges that the caller is upset or in trouble.",
    "UNCLEAR_CONVERSATION": "The agent acts on what the caller meant, or asks one clear question to find out.",
    "USER_FRUSTRATED": "The agent moves the caller's request forward, and gives no cause for annoyance.",
    "USER_NOT_UNDERSTANDING": "The agent speaks plainly enough for the caller to follow at once.",
    "failed_tool": "When a tool fails, the agent tries again, or tells the caller and offers another way.",
    "transfer_success": "If a transfer does not connect, the agent says so and offers another way to get help.",
    "tool_call_accuracy": (
        "The agent calls the right tool, with arguments that come from the call, and deals honestly with a failure."
    ),
}


@dataclass(frozen=True)
class Fault:
    """`check` is a criterion's key, a metric's name or a tag."""

    kind: str
    check: str
    name: str
    reason: str
    expected: str
    turns: tuple[int, ...]
    critical: bool = False
    in_tool_call: bool = False

    @property
    def shows_in_text(self) -> bool:
        return self.kind == "criterion" or self.check not in NOT_IN_TEXT


def faults_of(judgement: Judgement, rubric: Rubric) -> list[Fault]:
    """Critical ones first, then those that cite a turn. A tag counts once, where it first occurs."""
    first: dict[tuple[str, str], Fault] = {}
    for fault in _faults(judgement, rubric):
        first.setdefault((fault.kind, fault.check), fault)
    return sorted(first.values(), key=lambda fault: (not fault.critical, not fault.turns))


def fault_of(source: str, rubric: Rubric, reason: str, turns: Sequence[int], *, critical: bool = False) -> Fault:
    """`source` is as a theme's: `criterion:KEY`, `metric:NAME`, `tag:TAG`, `tool` or `transfer`."""
    kind, _, check = source.partition(":")
    in_tool_call = check in ABOUT_TOOL_CALLS
    if kind == "criterion":
        spec = rubric.criterion(check) or CriterionSpec(name=check)
        name, expected = spec.name, _asked(spec)
        in_tool_call = isinstance(spec.rule, ToolRule) and not (spec.rule.type == "tool_succeeded" and turns)
    elif kind == "metric":
        name, expected = METRICS[check].label, EXPECTED.get(check, METRICS[check].description)
    elif kind == "tag":
        name = tag_label(check)
        expected = EXPECTED.get(check) or f"This does not happen: {TAGS.get(check) or f'{name}.'}"
    else:
        name, expected = f"Failed {kind}", EXPECTED["transfer_success" if kind == "transfer" else "failed_tool"]
    return Fault(kind, check, name, reason, expected, tuple(turns), critical, in_tool_call)


def _faults(judgement: Judgement, rubric: Rubric) -> Iterator[Fault]:
    findings: list[tuple[str, Tag | CriterionVerdict | MetricResult]] = [
        *((f"tag:{tag.tag}", tag) for step in judgement.steps for tag in step.tags),
        *((f"criterion:{each.key}", each) for each in judgement.criteria if each.verdict == "fail"),
        *((f"metric:{each.name}", each) for each in judgement.metrics if each.passed is False),
    ]
    return (fault_of(source, rubric, each.reason, each.turns, critical=each.critical) for source, each in findings)


def _asked(spec: CriterionSpec) -> str:
    match spec.rule:
        case PhraseRule():
            rule = f"{phrase_rule_in_words(spec.rule)}."
        case ToolRule(type="tool_called", tool=tool):
            rule = f"The agent calls {tool}."
        case ToolRule(tool=tool):
            # The test replays the tool's recorded answer, which no prompt can turn into a success.
            return f"The agent calls {tool}. If it fails, the agent tells the caller so or tries again."
        case FactRule():
            rule = "" if spec.description.strip() else f"{spec.name}: by the end of the call, {spec.rule}."
        case _:
            return spec.wording
    return f"{spec.description.strip()} {rule}".strip()
