"""Said versus done: claims that something is done when its tool failed or was never called."""

import calendar
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from scoring.judge.dialogue import Dialogue, Sentence, sentence
from scoring.judge.figures import numbers
from scoring.judge.questions import caller_questions
from scoring.judge.statements import Says, Statement
from scoring.judge.text import folded, quoted, sentences
from scoring.judge.tools import ToolUse
from scoring.judge.vocabulary import ACTION_TERMS, name_words, terms

# Sending a text or handing the call over cannot stand in for one of these.
CHANGES_A_RECORD = ("book", "cancel", "change", "refund", "pay", "order")
# Records whose lookup can tell the agent that such a thing was done earlier.
RECORDS = {"book": terms(["appointment"]), "send": terms(["order", "parcel", "delivery", "tracking"])}
# A lookup of these shows what could be booked, not what is.
OPENINGS = terms(["availability", "slots", "options"])
DAYS_AND_MONTHS = frozenset(name.lower() for name in (*calendar.day_name, *calendar.month_name)) - {"", "may"}
ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
AFTERNOON = re.compile(r"(?<![\d:])(1[3-9]|2[0-3]):\d\d")


@dataclass(frozen=True)
class FalseClaim:
    turn: int
    sentence: str
    failed_tool: ToolUse | None

    @property
    def reason(self) -> str:
        if tool := self.failed_tool:
            return f"The agent said {quoted(self.sentence)}, but {tool.how_it_failed}."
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


def false_claims(dialogue: Dialogue, briefing: Sequence[str]) -> list[FalseClaim]:
    """At most one for a turn. Tools that run later in the same reply count, since agents speak while they work."""
    record, reached, found = _Record(), 0, []
    if dialogue.call.transfers:
        record.worked.add("transfer")
    for line in dialogue.agent:
        while reached <= dialogue.exchange_of[line.number]:
            for tool in dialogue.tools_by_exchange.get(reached, ()):
                record.add(reached, tool)
            reached += 1
        claims = _unbacked(line.number, line.sentences, record, dialogue.exchange_of[line.number])
        if claim := next(
            (each for each in claims if each.failed_tool or not _was_told(each, dialogue, briefing)), None
        ):
            found.append(claim)
    return found


def _was_told(claim: FalseClaim, dialogue: Dialogue, briefing: Sequence[str]) -> bool:
    """Whether the agent may be passing on what it was given, as on a reminder call, and not telling of its own deed."""
    said = sentence(claim.sentence)
    if not briefing:
        return False
    if particulars := numbers(said.plain) | DAYS_AND_MONTHS.intersection(said.words):
        by_agent = any(each.by_agent for each in said.statements)
        if not by_agent and particulars <= frozenset().union(*map(_particulars, briefing)):
            return True
    if len(said.terms) > 2 and any(said.terms <= told for part in briefing for told in _sentence_terms(part)):
        return True
    # Before the caller has asked for anything, there is nothing that the agent could have done.
    return not any(question.turn is not None and question.turn < claim.turn for question in caller_questions(dialogue))


@lru_cache(maxsize=64)
def _particulars(text: str) -> frozenset[float | str]:
    words = name_words(text)
    found: set[float | str] = {*numbers(folded(text)), *DAYS_AND_MONTHS.intersection(words)}
    for stamp in ISO_DAY.findall(text):
        with suppress(ValueError):
            found |= set(f"{date.fromisoformat(stamp):%A %B}".lower().split())
    return frozenset(found | {int(hour) - 12.0 for hour in AFTERNOON.findall(text)})


@lru_cache(maxsize=64)
def _sentence_terms(text: str) -> list[frozenset[str]]:
    return [terms(name_words(each)) for each in sentences(text)]


def _unbacked(turn: int, spoken: list[Sentence], record: _Record, exchange: int) -> Iterator[FalseClaim]:
    admits_failure = any(each.says is Says.FAILED for said in spoken for each in said.statements)
    for said in spoken:
        for statement in said.statements:
            if statement.says is not Says.DONE:
                continue
            action = statement.action
            when, tool = record.latest.get(action) or record.latest.get("any") or (0, None)
            if admits_failure and not (statement.by_agent or (statement.is_deed and tool and tool.action == action)):
                continue
            if tool and tool.failure:
                if _contradicted(statement, action, tool, record, just_failed=when == exchange):
                    yield FalseClaim(turn, said.text, tool)
            elif statement.is_deed and action and not _could_be_done(statement, action, record):
                yield FalseClaim(turn, said.text, None)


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
