"""The successes and failures of a call in order, from what its tools returned and what the agent said."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from scoring.judge.claims import FalseClaim
from scoring.judge.dialogue import Dialogue, Line
from scoring.judge.statements import Says
from scoring.judge.text import quoted
from scoring.judge.tools import ToolUse


@dataclass(frozen=True)
class Outcome:
    turn: int
    says: Says
    action: str
    terms: frozenset[str]
    account: str
    from_tool: bool = False
    is_deed: bool = False


def outcomes(dialogue: Dialogue, false_claims: list[FalseClaim]) -> list[Outcome]:
    disproved = {claim.turn: claim for claim in false_claims if claim.failed_tool}
    tools = defaultdict(list)
    for tool in dialogue.tools:
        tools[tool.turn].append(tool)
    found: list[Outcome] = []
    for line in dialogue.lines:
        found += map(_of_tool, tools.get(line.number, ()))
        if line.turn.role == "agent":
            found += _of_speech(line, disproved.get(line.number))
    return found


def _of_tool(tool: ToolUse) -> Outcome:
    name = tool.call.name
    if tool.failure:
        says, account = Says.FAILED, f"{name} failed ({tool.failure.rstrip('.')})"
    elif not tool.only_reads:
        says, account = Says.DONE, f"{name} succeeded"
    elif tool.found_nothing:
        says, account = Says.FAILED, f"{name} found nothing"
    else:
        says, account = Says.FOUND, f"{name} returned a result"
    return Outcome(tool.turn, says, tool.action, tool.terms, account, from_tool=True, is_deed=says is Says.DONE)


def _of_speech(line: Line, disproved: FalseClaim | None) -> Iterator[Outcome]:
    for sentence in line.sentences:
        for each in sentence.statements:
            if disproved and each.says is Says.DONE:
                account = "t" + disproved.reason[1:-1]
                yield Outcome(line.number, Says.FAILED, each.action, sentence.terms, account)
            else:
                account = f"the agent said {quoted(sentence.text)}"
                yield Outcome(line.number, each.says, each.action, sentence.terms, account, is_deed=each.is_deed)
