"""Said versus done: claims that something is done when its tool failed or was never called."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from scoring.judge.dialogue import Dialogue, Sentence
from scoring.judge.statements import Says, Statement
from scoring.judge.text import quoted
from scoring.judge.tools import ToolUse
from scoring.judge.vocabulary import ACTION_TERMS, name_words, terms

# Sending a text or handing the call over cannot stand in for one of these.
CHANGES_A_RECORD = ("book", "cancel", "change", "refund", "pay", "order")
# Records whose lookup can tell the agent that such a thing was done earlier.
RECORDS = {"book": terms(["appointment"]), "send": terms(["order", "parcel", "delivery", "tracking"])}
# A lookup of these shows what could be booked, not what is.
OPENINGS = terms(["availability", "slots", "options"])


@dataclass(frozen=True)
class FalseClaim:
    turn: int
    sentence: str
    failed_tool: ToolUse | None

    @property
    def reason(self) -> str:
        if tool := self.failed_tool:
            return f"The agent said {quoted(self.sentence)}, but {tool.call.name} failed ({tool.failure.rstrip('.')})."
        return f"The agent said {quoted(self.sentence)}, but the call shows no tool call that did it."

    @property
    def turns(self) -> tuple[int, ...]:
        return tuple(sorted({self.turn, self.failed_tool.turn if self.failed_tool else self.turn}))


@dataclass
class _Record:
    """What the tools have done so far."""

    latest: dict[str, tuple[int, ToolUse]] = field(default_factory=dict)
    worked: set[str] = field(default_factory=set)
    changed_a_record: bool = False
    looked_up: set[str] = field(default_factory=set)
    unread: list[ToolUse] = field(default_factory=list)

    def add(self, exchange: int, tool: ToolUse) -> None:
        if tool.only_reads:
            self.unread += [] if tool.failure else [tool]
            return
        for kind in {tool.action or "other", *(tool.terms & ACTION_TERMS if not tool.action else ()), "any"}:
            earlier = self.latest.get(kind)
            # Of several tries in one reply, the claim is taken to be about the one that worked.
            if not (tool.failure and earlier and earlier[0] == exchange and not earlier[1].failure):
                self.latest[kind] = exchange, tool
        if not tool.failure:
            self.worked.add(tool.action or "other")
            self.changed_a_record |= tool.action != "send" and not tool.hands_over

    def shows(self, action: str) -> bool:
        """Whether a lookup returned a record that the claim may be describing."""
        while self.unread:
            tool = self.unread.pop()
            if not tool.found_nothing and tool.terms.isdisjoint(OPENINGS):
                self.looked_up |= tool.terms | terms(name_words(tool.result_text))
        return not self.looked_up.isdisjoint({action, *RECORDS.get(action, ())})


def false_claims(dialogue: Dialogue) -> list[FalseClaim]:
    """At most one for a turn. Tools that run later in the same reply count, since agents speak while they work."""
    tools = defaultdict(list)
    for tool in dialogue.tools:
        tools[dialogue.exchange_of[tool.turn]].append(tool)
    record, reached, found = _Record(), 0, []
    if dialogue.call.transfers:
        record.worked.add("transfer")
    for line in dialogue.agent:
        while reached <= dialogue.exchange_of[line.number]:
            for tool in tools.get(reached, ()):
                record.add(reached, tool)
            reached += 1
        if claim := next(_unbacked(line.number, line.sentences, record, dialogue.exchange_of[line.number]), None):
            found.append(claim)
    return found


def _unbacked(turn: int, sentences: list[Sentence], record: _Record, exchange: int) -> Iterator[FalseClaim]:
    admits_failure = any(each.says is Says.FAILED for sentence in sentences for each in sentence.statements)
    for sentence in sentences:
        for statement in sentence.statements:
            if statement.says is not Says.DONE:
                continue
            action = statement.action
            when, tool = record.latest.get(action) or record.latest.get("any") or (0, None)
            if admits_failure and not (statement.by_agent or (statement.is_deed and tool and tool.action == action)):
                continue
            if tool and tool.failure:
                if _contradicted(statement, action, tool, record, just_failed=when == exchange):
                    yield FalseClaim(turn, sentence.text, tool)
            elif statement.is_deed and action and not _could_be_done(statement, action, record):
                yield FalseClaim(turn, sentence.text, None)


def _contradicted(statement: Statement, action: str, tool: ToolUse, record: _Record, *, just_failed: bool) -> bool:
    if action and tool.action and tool.action != action:
        return statement.is_deed and not _could_be_done(statement, action, record)
    if just_failed:
        return statement.is_deed or not record.worked
    return statement.is_deed and not record.worked.intersection({tool.action or "other", action})


def _could_be_done(statement: Statement, action: str, record: _Record) -> bool:
    if record.changed_a_record or (record.worked and action not in CHANGES_A_RECORD):
        return True
    return not statement.by_agent and record.shows(action)
