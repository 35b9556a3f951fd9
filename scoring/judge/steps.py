"""A call's steps, and the tags that a step can get."""

from dataclasses import dataclass

from cohorts.calls.transcript import Transcript
from scoring.judge.verdicts import WHOLE_CALL

DEAD_AIR = "DEAD_AIR"
SAID_NOT_DONE = "SAID_NOT_DONE"
TAGS = {
    DEAD_AIR: "The caller waited through a long silence.",
    SAID_NOT_DONE: "The agent said that something was done, but its tool failed or was never called.",
    "USER_FRUSTRATED": "The caller shows annoyance with the call or the agent.",
    "ASSISTANT_IN_LOOP": "The agent repeats a question or statement and the call does not move on.",
    "ASSISTANT_REPLY_IMPROPER": "The agent's reply is rude, broken, or no answer to what the caller said.",
    "USER_NOT_UNDERSTANDING": "The caller does not follow what the agent means.",
    "HEARING_ISSUES": "One side cannot hear the other.",
    "UNCLEAR_CONVERSATION": "The two sides talk past each other.",
    "USER_REQUESTING_FEATURE": "The caller wants something that the agent has no way to do.",
    "ASSISTANT_LACKS_EMPATHY": "The caller is upset or in trouble and the agent does not acknowledge it.",
    "USER_DETECTS_AI": "The caller asks or remarks whether the agent is a machine.",
}


@dataclass(frozen=True)
class Step:
    """One unbroken visit to a node."""

    node_name: str
    first_turn: int
    last_turn: int

    @property
    def turns(self) -> range:
        return range(self.first_turn, self.last_turn + 1)


def split_steps(call: Transcript) -> list[Step]:
    """A turn with no node stays in the step before it, or joins the first one."""
    if not call.turns:
        return []
    starts: list[tuple[str, int]] = []
    for number, turn in enumerate(call.turns):
        if turn.node and (not starts or starts[-1][0] != turn.node):
            starts.append((turn.node, number if starts else 0))
    starts = starts or [(WHOLE_CALL, 0)]
    ends = [first - 1 for _, first in starts[1:]] + [len(call.turns) - 1]
    return [Step(name, first, last) for (name, first), last in zip(starts, ends, strict=True)]
