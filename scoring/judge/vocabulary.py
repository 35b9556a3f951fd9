"""General English for matching by meaning: stems, words that carry none, and the names of what tools do."""

import re
from collections.abc import Iterable
from functools import lru_cache

import snowballstemmer

from scoring.judge.text import WORD, folded, word_set

STOP_WORDS = word_set(
    """a about above after again against ago all almost along already also although always am among an and another any
    anyone anything are around as at away back be because been before being below between both but by can cannot could
    did do does doing done down during each either else even ever every everything few for from further get gets getting
    go goes going got had has have having he her here hers herself him himself his how however i if in into is it its
    itself just let lets like many may me might mine more most much must my myself neither no none nor not nothing now
    of off oh ok okay on once one only onto or other our ours out over own per please quite rather really s same shall
    she should since so some someone something still such than that the their theirs them themselves then there these
    they thing things this those though through thus to too toward uh um under until up upon us very via was we well
    were what whatever when where whether which while who whom whose why will with within without would yeah yes yet
    you your yours yourself aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't shouldn't wasn't
    weren't won't wouldn't"""
)

# Things that an agent does, as opposed to says. The first word of each line names it.
ACTIONS = """
    book reserve schedule arrange
    cancel cancellation void terminate unsubscribe
    change update modify modification reschedule rebook move switch upgrade downgrade amend edit exchange
    refund reimburse
    pay paid payment charge
    send sent resend dispatch ship
    transfer escalate handoff forward
    submit submitted file register enroll enrol create place
    order purchase buy bought
    add assign apply issue
    remove delete waive
    unlock unblock
    block lock freeze frozen suspend deactivate
    activate reactivate renew
    reset
    replace
"""
NAME_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")


def _stem(word: str) -> str:
    # A stemmer holds state while it works, so threads cannot share one.
    return snowballstemmer.stemmer("english").stemWord(word)


def _meanings(table: str) -> dict[str, str]:
    rows = [line.split() for line in table.strip().splitlines()]
    return {_stem(word): row[0] for row in rows for word in row}


MEANINGS = _meanings(ACTIONS)
ACTION_TERMS = frozenset(MEANINGS.values())


@lru_cache(maxsize=100_000)
def _term(word: str) -> str:
    if word in STOP_WORDS or (word := word.partition("'")[0]) in STOP_WORDS:
        return ""
    stem = _stem(word) if word.isalpha() else word
    return MEANINGS.get(stem, stem)


def term(word: str) -> str:
    """What a lower-case word is matched by; empty if it means nothing alone."""
    return _term(word[:40])


def terms(words: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(None, map(term, set(words))))


def name_words(name: str) -> list[str]:
    """The words of an identifier, such as bookAppointment or book_appointment, or of a tool's data."""
    return WORD.findall(folded(NAME_BREAK.sub(" ", name)))
