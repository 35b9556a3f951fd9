"""A call as the checks read it. Each view of the text is worked out once, and only if a check asks for it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from cohorts.calls.transcript import Transcript, Turn
from scoring.judge.statements import Statement, read_statements
from scoring.judge.steps import Step, split_steps
from scoring.judge.text import folded, is_backchannel, sentences, spoken_words
from scoring.judge.tools import ToolUse
from scoring.judge.vocabulary import terms

CLAUSE_BREAK = re.compile(r",? but |, and (?=(?:I|we|you|i)\b)|; ")


class Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        self.plain = folded(text)
        self.words = spoken_words(text)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.words)

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        return read_statements(self.plain)

    @cached_property
    def clauses(self) -> "list[Sentence]":
        """So that a "not" in one clause does not deny the next."""
        pieces = CLAUSE_BREAK.split(self.text)
        return [self] if len(pieces) == 1 else list(map(Sentence, pieces))


# An agent says the same sentences on every call.
sentence = lru_cache(maxsize=4096)(Sentence)


@dataclass(frozen=True, eq=False)
class Line:
    number: int
    turn: Turn

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [sentence(text) for text in sentences(self.turn.text)]

    @cached_property
    def clauses(self) -> list[Sentence]:
        return [clause for each in self.sentences for clause in each.clauses]

    @cached_property
    def plain(self) -> str:
        return " ".join(each.plain for each in self.sentences)

    @cached_property
    def words(self) -> list[str]:
        return [word for each in self.sentences for word in each.words]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*(each.terms for each in self.sentences))

    @cached_property
    def is_speech(self) -> bool:
        """More than noise or a backchannel."""
        return not is_backchannel(self.words)

    def find(self, pattern: re.Pattern[str]) -> str:
        """The first sentence that matches, or empty."""
        if not pattern.search(self.plain):
            return ""
        return next((each.text for each in self.sentences if pattern.search(each.plain)), self.turn.text)


def said_in(lines: Iterable[Line]) -> int:
    return sum(len(line.words) for line in lines)


class Dialogue:
    def __init__(self, call: Transcript) -> None:
        self.call = call
        self.lines = [Line(number, turn) for number, turn in enumerate(call.turns)]
        self.agent = [line for line in self.lines if line.turn.role == "agent" and line.turn.text]
        self.caller = [line for line in self.lines if line.turn.role == "caller" and line.turn.text]
        self.tools = [ToolUse(line.number, tool) for line in self.lines for tool in line.turn.tool_calls]

    def said_by(self, role: str) -> list[Line]:
        return self.caller if role == "caller" else self.agent

    @cached_property
    def tools_by_turn(self) -> dict[int, list[ToolUse]]:
        return {turn: list(tools) for turn, tools in groupby(self.tools, lambda tool: tool.turn)}

    @cached_property
    def tools_by_exchange(self) -> dict[int, list[ToolUse]]:
        return {number: list(tools) for number, tools in groupby(self.tools, lambda tool: self.exchange_of[tool.turn])}

    @cached_property
    def steps(self) -> list[Step]:
        return split_steps(self.call)

    @cached_property
    def exchange_of(self) -> list[int]:
        """For each turn, how many times the caller has spoken so far. One reply of the agent's shares a number."""
        count, counts = 0, []
        for line in self.lines:
            count += line.turn.role == "caller" and bool(line.words)
            counts.append(count)
        return counts
