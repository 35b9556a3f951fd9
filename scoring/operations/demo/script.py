"""Writes a synthetic call turn by turn, on a clock that runs as speech does."""

from collections.abc import Sequence
from random import Random
from typing import Any

from cohorts.calls.transcript import EndKind, ToolCall, Transfer, Turn
from scoring.operations.demo.clinic import MISHEARINGS


class CallEnded(Exception):
    """Leaves the script wherever the line goes dead."""

    def __init__(self, kind: EndKind) -> None:
        self.kind = kind


class Script:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.node = "Greeting"
        self.clock = 0.0
        self.turns: list[Turn] = []
        self.transfers: list[Transfer] = []
        self.facts: dict[str, Any] = {}
        self._words_per_second = random.uniform(2.1, 3.0)
        self._usual_latency = random.uniform(1.8, 3.0) if self.chance(0.07) else random.uniform(0.6, 1.1)
        self._impatience = 0.6 if self.chance(0.06) else 0.01
        self._has_reference = self.chance(0.25)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def agent(
        self,
        *wordings: str,
        tools: Sequence[ToolCall] = (),
        knowledge: Sequence[str] = (),
        delay: float = 0,
        interrupted: bool = False,
    ) -> None:
        """The agent says one of the wordings."""
        text = self.random.choice(wordings)
        latency = self._usual_latency * self.random.lognormvariate(0, 0.25) + 0.4 * len(tools)
        answers_caller = bool(self.turns) and self.turns[-1].role == "caller"
        cuts_in = answers_caller and not tools and self.chance(self._impatience)
        wait = -self.random.uniform(0.8, 1.6) if cuts_in else latency + delay
        start, end = self._speak(text, wait, words_per_second=2.7)
        self.turns.append(
            Turn(
                role="agent",
                text=text,
                start=start,
                end=end,
                node=self.node,
                interrupted=interrupted,
                latency_seconds=round(wait, 2) if answers_caller and not cuts_in else None,
                knowledge=tuple(knowledge),
                tool_calls=tuple(tools),
            )
        )

    def caller(self, *wordings: str, delay: float = 0) -> None:
        """The caller says one of the wordings. A negative delay cuts in on the agent."""
        said = self.random.choice(wordings)
        start, end = self._speak(said, delay or self.random.uniform(0.3, 1.4), self._words_per_second)
        self.turns.append(
            Turn(
                role="caller",
                text=self._heard(said),
                start=start,
                end=end,
                node=self.node,
                reference_text=said if self._has_reference else None,
            )
        )

    def _heard(self, said: str) -> str:
        for right, wrong in MISHEARINGS:
            if right in said and self.chance(0.3 if self._has_reference else 0.02):
                said = said.replace(right, wrong)
        return said

    def _speak(self, text: str, wait: float, words_per_second: float) -> tuple[float, float]:
        start = max(self.clock + wait, (self.turns[-1].start or 0) + 0.3 if self.turns else 0)
        end = start + 0.3 + len(text.split()) / words_per_second
        self.clock = max(self.clock, end)
        return round(start, 2), round(end, 2)
