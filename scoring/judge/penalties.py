"""What a tag costs its step."""

from collections.abc import Iterable

from cohorts.tags import DEAD_AIR, SAID_NOT_DONE
from scoring.judge.verdicts import Tag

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


def penalty(tags: Iterable[Tag]) -> int:
    return sum(PENALTIES.get(tag.tag, 0) for tag in tags)
