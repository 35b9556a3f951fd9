"""Silences and overlaps, from the times of the turns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from scoring.judge.dialogue import Dialogue, Line

DEAD_AIR_SECONDS = 5.0
ANNOUNCED_WAIT_SECONDS = 15.0
SHORTEST_OVERLAP_SECONDS = 0.3
ANNOUNCES_A_WAIT = re.compile(
    r"\b(?:moment|second|minute|hold on|please hold|bear with|let me (?:check|look|see|pull))\b"
)


@dataclass(frozen=True)
class Gap:
    """The time from the end of one turn to the start of the next."""

    before: Line
    after: Line
    seconds: float


def gaps(dialogue: Dialogue) -> Iterator[Gap]:
    """Between turns with words. A turn with no end leaves the gap after it unknown."""
    before: Line | None = None
    for line in dialogue.lines:
        if not line.words:
            continue
        start, end = line.turn.start, before.turn.end if before else None
        if before and start is not None and end is not None:
            yield Gap(before, line, start - end)
        if end is None or line.turn.end is None or line.turn.end >= end:
            before = line


def response_times(dialogue: Dialogue) -> dict[int, float]:
    """Seconds by agent turn: what the platform reported, or else the gap after the caller stopped."""
    measured = {
        gap.after.number: gap.seconds
        for gap in gaps(dialogue)
        if (gap.before.turn.role, gap.after.turn.role) == ("caller", "agent") and gap.seconds >= 0
    }
    agent_turns = (line for line in dialogue.lines if line.turn.role == "agent")
    return measured | {
        each.number: each.turn.latency_seconds for each in agent_turns if each.turn.latency_seconds is not None
    }


def dead_air(dialogue: Dialogue) -> dict[int, float]:
    """Long silences that the agent left, by the turn that ended them. A caller who takes time to answer is none."""
    silences = {
        line.number: line.turn.latency_seconds
        for line in dialogue.agent
        if line.turn.latency_seconds and line.turn.latency_seconds >= DEAD_AIR_SECONDS
    }
    for gap in gaps(dialogue):
        roles = gap.before.turn.role, gap.after.turn.role
        if gap.seconds < DEAD_AIR_SECONDS or "other" in roles:
            continue
        announced = bool(ANNOUNCES_A_WAIT.search(gap.before.plain))
        if roles[0] == "agent":
            is_the_agents = announced and gap.seconds >= ANNOUNCED_WAIT_SECONDS
        else:
            is_the_agents = roles[1] == "agent" or not announced
        if is_the_agents:
            silences[gap.after.number] = gap.seconds
    return silences


def timed_speech(dialogue: Dialogue) -> list[tuple[float, float, Line]]:
    spans = [
        (line.turn.start, line.turn.end, line)
        for line in dialogue.lines
        if line.turn.start is not None and line.turn.end is not None and line.turn.role != "other" and line.is_speech
    ]
    return sorted(spans, key=lambda span: span[0])


def overlaps(dialogue: Dialogue) -> list[Line]:
    """The turns that began while the other side was speaking."""
    last_end: dict[str, float] = {}
    found = []
    for start, end, line in timed_speech(dialogue):
        other = last_end.get("caller" if line.turn.role == "agent" else "agent")
        if other is not None and round(min(end, other) - start, 3) >= SHORTEST_OVERLAP_SECONDS:
            found.append(line)
        last_end[line.turn.role] = max(end, last_end.get(line.turn.role, end))
    return found
