"""A call's steps."""

from dataclasses import dataclass

from cohorts.calls.transcript import Transcript
from scoring.judge.verdicts import WHOLE_CALL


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
