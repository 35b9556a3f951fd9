"""Where the agent says again what it has just said, without being asked to."""

import re
from collections import deque
from dataclasses import dataclass

from scoring.judge.dialogue import Dialogue, Line

ASKED_TO_REPEAT = re.compile(
    r"\b(?:repeat|say (?:that|it) again|come again|pardon|one more time|what was that"
    r"|(?:didn't|did not) (?:catch|hear))\b"
)
# Natural to say after every task, or while a tool runs.
ROUTINE = re.compile(
    r"\b(?:any(?:thing)? (?:else|other|further|more)|(?:one|a) (?:moment|second)|let me (?:check|look)|bye|goodbye"
    r"|you're welcome)\b"
)
TURNS_REMEMBERED = 4
SAME_WORDS = 0.8
LOOP_LENGTH = 3


@dataclass(frozen=True)
class Repeat:
    line: Line
    previous_turn: int
    times: int


def agent_repeats(dialogue: Dialogue) -> list[Repeat]:
    """The same answer after new tool work is no repeat: the agent tried something else."""
    recent: deque[tuple[Line, frozenset[str], int]] = deque(maxlen=TURNS_REMEMBERED)
    tried: set[str] = set()
    repeats, invited = [], False
    for line in dialogue.lines:
        if line.turn.role == "caller" and line.words:
            invited = bool(ASKED_TO_REPEAT.search(line.plain))
        if line.turn.role != "agent":
            continue
        attempts = {f"{tool.name} {tool.arguments}" for tool in line.turn.tool_calls}
        if not attempts <= tried:
            tried |= attempts
            recent.clear()
        words = frozenset(word for each in line.sentences if not ROUTINE.search(each.plain) for word in each.words)
        if len(words) < 3 or not line.is_speech:
            continue
        times = 1
        for earlier, earlier_words, earlier_times in reversed(recent):
            if _same(words, earlier_words) and not invited and not earlier.turn.interrupted:
                times = earlier_times + 1
                repeats.append(Repeat(line, earlier.number, times))
                break
        recent.append((line, words, times))
    return repeats


def _same(words: frozenset[str], earlier: frozenset[str]) -> bool:
    """An apology in front changes nothing; another number does."""
    if any(not word.isalpha() and "'" not in word for word in words ^ earlier):
        return False
    shared = len(words & earlier)
    return shared >= SAME_WORDS * len(words | earlier) or (shared == min(len(words), len(earlier)) >= 5)
