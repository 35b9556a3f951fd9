"""Builds our turns from the flat rows that platforms log: speech, tool calls, results and node changes."""

import re
from collections.abc import Iterable
from itertools import chain, islice, pairwise
from typing import Any

from cohorts.calls.platforms.payload import Json, decoded
from cohorts.calls.transcript import InvalidCall, Role

KEYPAD = "[keypad] "
MOST_AT_ONCE = 20
# What Vapi tells the model when a tool's server failed to answer, and while it may yet. Its message lists keep these.
NO_RESULT, STILL_PENDING = "No result returned", "Tool Result Still Pending"


def flat_rows(transcript: str, speakers: Iterable[str]) -> list[tuple[str, str]]:
    """The speaker and words of each turn in a text whose lines start with the platform's own labels."""
    labels = "|".join(map(re.escape, speakers))
    before, *parts = re.split(rf"(?im)^[ \t]{{0,8}}({labels}) ?:", transcript)
    if before.strip() and not parts:
        raise InvalidCall({"transcript": [f"No line starts with a speaker's label ({labels.replace('|', ', ')})."]})
    return [(speaker.lower(), words.strip()) for speaker, words in zip(parts[::2], parts[1::2], strict=True)]


class TurnBuilder:
    """A tool call joins the agent's next words, or stands alone if the node or the speaker changes first."""

    def __init__(self) -> None:
        self.node: str | None = None
        self._turns: list[Json] = []
        self._waiting: list[Json] = []
        # By id, or by place where the log gives none.
        self._tools: dict[str | int, Json] = {}

    def enter(self, node: str) -> None:
        if node and node != self.node:
            self._place_waiting_tools()
            self.node = node

    def say(
        self, role: Role, words: str, *, start: float | None = None, end: float | None = None, **details: Any
    ) -> Json | None:
        if not words.strip():
            return None
        if start is not None and end is not None and end < start:
            end = None
        turn = {"role": role, "text": words.strip(), "node": self.node, **details}
        turn["start"], turn["end"] = (None if time is None else max(0.0, round(time, 3)) for time in (start, end))
        if role == "agent":
            turn["tool_calls"], self._waiting = self._waiting, []
        else:
            self._place_waiting_tools()
        self._turns.append(turn)
        return turn

    def press(self, keys: str) -> None:
        """Keypad input is no speech of the caller's, but the agent's reply makes no sense without it."""
        last = self._turns[-1] if self._turns and not self._waiting else None
        if last and last["role"] == "other" and last["text"].startswith(KEYPAD):
            last["text"] += keys
        elif keys:
            self.say("other", KEYPAD + keys)

    def note(self, kind: str, content: str) -> None:
        """What reached the agent without being said, such as a text message."""
        if content.strip():
            self.say("other", f"[{kind}] {content.strip()}")

    def invoke(self, key: str, name: str, arguments: object, *, executed: bool = True) -> Json:
        tool = {
            "name": name or "unknown",
            "arguments": decoded(arguments) if arguments != "" else None,
            "executed": executed,
        }
        self._waiting.append(tool)
        self._tools[key or len(self._tools)] = tool
        return tool

    def answer(
        self, key: str, result: object, *, name: str = "", error: bool | None = None, executed: bool = True
    ) -> None:
        """`error` is the platform's own flag. What a result's words mean is for the judge to say."""
        tool = (self._tools.get(key) if key else self._unanswered(name)) or self.invoke(key, name, None)
        tool.update(result=decoded(result), error=error, executed=executed)

    def finish(self, reply_latencies: list[float | None] | None = None) -> list[Json]:
        """The turns. Latencies that name no turn are used only when there is exactly one for each reply."""
        self._place_waiting_tools()
        spoken = [turn for turn in self._turns if turn["text"]]
        replies = [turn for before, turn in pairwise(spoken) if (before["role"], turn["role"]) == ("caller", "agent")]
        if reply_latencies and len(reply_latencies) == len(replies):
            for turn, seconds in zip(replies, reply_latencies, strict=True):
                turn["latency_seconds"] = latency(seconds)
        return self._turns

    def _unanswered(self, name: str) -> Json | None:
        """Tools that are called together answer in order. Otherwise a result with no id is the latest call's."""
        recent = chain(self._waiting[-MOST_AT_ONCE:], islice(reversed(self._tools.values()), MOST_AT_ONCE))
        return next((tool for tool in recent if "result" not in tool and name in ("", tool["name"])), None)

    def _place_waiting_tools(self) -> None:
        if self._waiting:
            self._turns.append({"role": "agent", "text": "", "node": self.node, "tool_calls": self._waiting})
            self._waiting = []


def latency(seconds: float | None) -> float | None:
    """Platforms write zero or a negative number for a latency that they did not measure."""
    return round(seconds, 3) if seconds is not None and seconds > 0 else None


def is_notice(result: object, notice: str) -> bool:
    return isinstance(result, str) and result.lstrip().startswith(notice)
