"""The successes and failures of a call in order, from what its tools returned and what the agent said."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from scoring.judge.claims import FalseClaim
from scoring.judge.dialogue import Dialogue, Line
from scoring.judge.statements import Says
from scoring.judge.text import quoted
from scoring.judge.tools import ToolOutcome, ToolUse


@dataclass(frozen=True)
class Event:
    turn: int
    says: Says
    action: str
    terms: frozenset[str]
    account: str
    from_tool: bool = False
    is_deed: bool = False


def outcomes(dialogue: Dialogue, false_claims: list[FalseClaim]) -> list[Event]:
    disproved = {claim.turn: claim for claim in false_claims}
    first_change = next((dialogue.exchange_of[tool.turn] for tool in dialogue.tools if not tool.only_reads), inf)
    found: list[Event] = []
    for line in dialogue.lines:
        tools = dialogue.tools_by_turn.get(line.number, ())
        found += (_of_tool(tool) for tool in tools if tool.outcome is not ToolOutcome.UNKNOWN)
        if line.turn.role == "agent":
            only_looked = bool(dialogue.tools) and dialogue.exchange_of[line.number] < first_change
            found += _of_speech(line, disproved.get(line.number), only_looked)
    return found


def _of_tool(tool: ToolUse) -> Event:
    name = tool.call.name
    if tool.failure:
        says, account = Says.FAILED, tool.how_it_failed
    elif not tool.only_reads:
        says, account = Says.DONE, f"{name} succeeded"
    elif tool.found_nothing:
        says, account = Says.FAILED, f"{name} found nothing"
    else:
        says, account = Says.FOUND, f"{name} returned a result"
    return Event(tool.turn, says, tool.action, tool.terms, account, from_tool=True, is_deed=says is Says.DONE)


def _of_speech(line: Line, disproved: FalseClaim | None, only_looked: bool) -> Iterator[Event]:
    for sentence in line.sentences:
        for each in sentence.statements:
            says, account = each.says, f"the agent said {quoted(sentence.text)}"
            if says is Says.DONE and disproved:
                says, account = Says.FAILED, "t" + disproved.reason[1:-1]
            elif says is Says.DONE and only_looked:
                says = Says.FOUND  # It describes a record that was looked up.
            yield Event(line.number, says, each.action, sentence.terms, account, is_deed=each.is_deed)
