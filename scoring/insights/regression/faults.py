"""What a call got wrong, said as what should have happened."""

from collections.abc import Iterator
from dataclasses import dataclass

from cohorts.rubric import METRICS, CriterionSpec, FactRule, PhraseRule, Rubric, ToolRule
from cohorts.tags import DEAD_AIR, SAID_NOT_DONE, TAGS, tag_label
from scoring.judge.text import listed, quoted
from scoring.judge.verdicts import Judgement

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


def _faults(judgement: Judgement, rubric: Rubric) -> Iterator[Fault]:
    for tag in (tag for step in judgement.steps for tag in step.tags):
        label = tag_label(tag.tag)
        expected = EXPECTED.get(tag.tag) or f"This does not happen: {TAGS.get(tag.tag) or f'{label}.'}"
        yield Fault("tag", tag.tag, label, tag.reason, expected, tag.turns, tag.critical)
    for each in judgement.criteria:
        if each.verdict == "fail":
            spec = rubric.criterion(each.key) or CriterionSpec(name=each.name)
            in_tool_call = isinstance(spec.rule, ToolRule) and not (spec.rule.type == "tool_succeeded" and each.turns)
            yield Fault(
                "criterion", each.key, spec.name, each.reason, _asked(spec), each.turns, each.critical, in_tool_call
            )
    for metric in judgement.metrics:
        if metric.passed is False:
            kind, name = METRICS[metric.name], metric.name
            expected, in_tool_call = EXPECTED.get(name, kind.description), name in ABOUT_TOOL_CALLS
            yield Fault(
                "metric", name, kind.label, metric.reason, expected, metric.turns, metric.critical, in_tool_call
            )


def _asked(spec: CriterionSpec) -> str:
    match spec.rule:
        case PhraseRule(type=kind, phrases=phrases):
            rule = f"The agent {kind.replace('_', ' ')} {listed(map(quoted, phrases), 'or')}."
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
