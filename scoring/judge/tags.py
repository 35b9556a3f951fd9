"""Puts tags that were found in code on their steps."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from scoring.judge.evidence import Evidence
from scoring.judge.steps import DEAD_AIR, SAID_NOT_DONE
from scoring.judge.timing import dead_air
from scoring.judge.verdicts import StepReview, Tag

# Points off a step's score. What the caller wants, notices or cannot hear is not held against the agent.
PENALTIES = {
    SAID_NOT_DONE: 6,
    "ASSISTANT_IN_LOOP": 4,
    "ASSISTANT_REPLY_IMPROPER": 4,
    DEAD_AIR: 2,
    "ASSISTANT_LACKS_EMPATHY": 2,
    "UNCLEAR_CONVERSATION": 2,
    "USER_FRUSTRATED": 1,
    "USER_NOT_UNDERSTANDING": 1,
}


def computed_tags(evidence: Evidence) -> Iterator[Tag]:
    """The tags that hold whichever judge reviewed the steps."""
    for turn, seconds in sorted(dead_air(evidence).items(), key=lambda silence: -silence[1]):
        yield Tag(tag=DEAD_AIR, reason=f"The caller heard nothing for {seconds:.1f} s.", turns=(turn,))
    for claim in evidence.false_claims:
        yield Tag(tag=SAID_NOT_DONE, reason=claim.reason, turns=claim.turns)


def add_tags(steps: Sequence[StepReview], tags: Iterable[Tag]) -> tuple[StepReview, ...]:
    """A tag goes on the step of its last turn, once, with its first reason, and lowers the step's score."""
    starts = [step.first_turn for step in steps]
    found: dict[int, dict[str, list[Tag]]] = defaultdict(lambda: defaultdict(list))
    for tag in tags:
        found[bisect_right(starts, tag.turns[-1]) - 1][tag.tag].append(tag)
    return tuple(_tagged(step, found[index]) if index in found else step for index, step in enumerate(steps))


def _tagged(step: StepReview, found: dict[str, list[Tag]]) -> StepReview:
    given = {tag.tag for tag in step.tags}
    added = [
        Tag(tag=name, reason=tags[0].reason, turns=tuple(sorted({turn for tag in tags for turn in tag.turns})))
        for name, tags in found.items()
        if name not in given
    ]
    score = step.score and max(1, step.score - sum(PENALTIES.get(tag.tag, 0) for tag in added))
    return step.model_copy(update={"tags": (*step.tags, *added), "score": score})
