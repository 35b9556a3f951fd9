"""Whether two calls with one id are the same call, sent twice, or different calls."""

import re
from datetime import UTC, datetime, timedelta

from rapidfuzz import fuzz

from cohorts.calls.transcript import Transcript

WORD = re.compile(r"[^\W_]+")
# One event of a call may give the time of dialling, and another that of the answer.
SAME_START = timedelta(minutes=2)
# Reading a file again in another zone moves its calls by quarters of an hour, up to this far.
ZONES_APART = timedelta(hours=26)
QUARTER_HOUR = timedelta(minutes=15)
LEAST_LIKENESS = 70
CHARACTERS_COMPARED = 2000


def is_same_call(known: Transcript, arrival: Transcript) -> bool:
    """True for a resend, a fuller or corrected version, and a reading with the sides or the zone changed.

    Doubt counts as different, because that only costs a question. Give both masked, or neither.
    """
    shorter, longer = sorted((_words(known), _words(arrival)), key=len)
    if not known.started_at or not arrival.started_at:
        return longer.startswith(shorter)
    apart = abs(known.started_at - arrival.started_at)
    if shorter and shorter == longer and apart <= ZONES_APART and not apart % QUARTER_HOUR:
        # The same greeting a day later, as a voicemail gives it, is another call.
        return apart != timedelta(days=1)
    if apart > SAME_START:
        return False
    if longer.startswith(shorter):
        return True
    opening = shorter[:CHARACTERS_COMPARED]
    return _is_exact(arrival.started_at) and fuzz.ratio(opening, longer[: len(opening)]) >= LEAST_LIKENESS


def _words(call: Transcript) -> str:
    return "".join(f"{word} " for turn in call.turns for word in WORD.findall(turn.text.casefold()))


def _is_exact(moment: datetime) -> bool:
    """A date with no time of day falls on a quarter of an hour, and many calls share it."""
    return bool((moment - datetime.fromtimestamp(0, UTC)) % QUARTER_HOUR)
