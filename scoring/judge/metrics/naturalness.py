"""Whether the agent's turns would sound right spoken aloud."""

import re
from collections.abc import Iterator

from scoring.judge.dialogue import Line
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.metrics.scale import Fault, with_faults
from scoring.judge.text import quoted
from scoring.judge.verdicts import Measurement

LONG_TURN_WORDS = 70
MARKUP = re.compile(r"\*\*\w|^ {0,8}(?:[-*•]|#{1,4}|\d\.) \S|```|https?://", re.MULTILINE)
LEAKED_CODE = re.compile(r"\{\{ ?\w+ ?\}\}|\{\w+\}|\{\"\w+\":|</\w+>|\[object Object\]|\b(?:undefined|NaN|Traceback)\b")
STILTED = re.compile(
    r"\b(?:as an ai|language model|invalid input|input not recogni[sz]ed|your query|please be advised)\b"
)


def naturalness(evidence: Evidence) -> Measurement:
    spoken = [line for line in evidence.agent if line.words]
    if not spoken:
        return Measurement(reason="The agent said nothing.")
    faults = [fault for line in spoken for fault in _faults(line)]
    faults += [
        Fault(repeat.line.number, 0.75, f"The agent repeated {quoted(repeat.line.turn.text)}.")
        for repeat in evidence.repeats
    ]
    lost: dict[int, float] = {}
    for fault in faults:
        lost[fault.turn] = min(1.0, lost.get(fault.turn, 0) + fault.severity)
    flawless = "No turn is overlong, repeated, stilted or written as markup."
    return with_faults(100 * (1 - sum(lost.values()) / len(spoken)), faults, flawless=flawless)


def _faults(line: Line) -> Iterator[Fault]:
    if code := LEAKED_CODE.search(line.turn.text):
        yield Fault(line.number, 1, f"The agent spoke code or a placeholder: {quoted(code[0])}.")
    if MARKUP.search(line.turn.text):
        yield Fault(line.number, 0.5, "The agent used lists, links or markup, which cannot be spoken.")
    if len(line.words) > LONG_TURN_WORDS:
        yield Fault(line.number, 0.5, f"The agent spoke {len(line.words)} words without a break.")
    if (questions := line.plain.count("?")) > 2:
        yield Fault(line.number, 0.5, f"The agent asked {questions} questions at once.")
    if stilted := STILTED.search(line.plain):
        yield Fault(line.number, 0.5, f"The agent used the stilted phrase {quoted(stilted[0])}.")


METRIC = Metric(
    measure=naturalness,
    question=(
        "Does the agent sound like a capable person on the phone: short turns, one question at a time, no markup "
        "or code, no needless repetition?"
    ),
    reads_english=True,
)
