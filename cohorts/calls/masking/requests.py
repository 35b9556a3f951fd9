"""A secret that has been asked for or announced, and the numbers that answer it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from cohorts.calls.masking import words
from cohorts.calls.masking.cues import LAST_FOUR, Cue, Topic
from cohorts.calls.masking.numbers import LONGEST_LINK, Line, Number

AGENT = "agent"
DATES = (Topic.EXPIRY, Topic.BIRTH)
# Room for the other side's "mm-hm" and a "hang on" or two.
TURNS_TO_WAIT, TURNS_TO_CORRECT = 6, 2
LONGEST_ASIDE = 240
PHONE_GROUPS = (3, 3, 4)

MONTH = "|".join(sorted(words.MONTHS, key=len, reverse=True))
DATE_WORD = rf"(?:{MONTH}|(?:twenty|thirty)?[ -]?(?:{'|'.join(sorted(words.ORDINALS))}))"
DATE_LINK = r"[ ,./-]{0,3}(?:(?:of|the|del?|in) ){0,2}"
DATE_BEFORE = re.compile(rf"(?<![^\W\d])(?:{DATE_WORD}{DATE_LINK}){{1,3}}$")
DATE_AFTER = re.compile(rf"(?:{DATE_LINK}{DATE_WORD}\b(?! i\b)){{1,3}}")
DATE_IN_WORDS = re.compile(
    rf"\b(?:{DATE_WORD}{DATE_LINK})?(?:{MONTH})\b(?! (?:i|we|be)\b)(?:{DATE_LINK}{DATE_WORD}\b)?"
)
MONTH_AND_YEAR = re.compile(r"(?:0?[1-9]|1[0-2])(?:20)?[23]\d(?:\d{3,4})?")


class Size(NamedTuple):
    """In digits: how many make it worth masking, how many make it whole, and the most in one breath."""

    fewest: int
    whole: int
    most: int


SIZES = {
    Topic.CARD: Size(12, 15, 64),
    Topic.SOCIAL: Size(7, 9, 20),
    # "Ninety two" is how 902 is said in pairs.
    Topic.CODE: Size(2, 3, 8),
    Topic.EXPIRY: Size(1, 3, 9),
    Topic.BIRTH: Size(1, 6, 8),
}
# A code of six digits came by text message, and a date with its day is no card's.
UNSURE_SIZES = {Topic.CODE: Size(2, 3, 4), Topic.EXPIRY: Size(3, 3, 6)}
LAST_FOUR_OF_SOCIAL = Size(4, 4, 20)


class AskedSecret(NamedTuple):
    topic: Topic
    line: Line
    start: int
    end: int
    digits: str

    @classmethod
    def of(cls, topic: Topic, number: Number) -> "AskedSecret":
        """A date takes the words for its day and month with it."""
        text, start, end = number.line.lower, number.start, number.end
        if topic in DATES:
            before, after = DATE_BEFORE.search(text, max(0, start - 50), start), DATE_AFTER.match(text, end)
            start = before.end() - len(before[0].lstrip(" -")) if before else start
            end = after.end() if after else end
        elif text[start - 1 : start] == "$":
            start -= 1
        return cls(topic, number.line, start, end, number.digits)


class Request:
    def __init__(self, line: Line, cue: Cue) -> None:
        self.topic = cue.topic
        self.given: Counter[str] = Counter()
        self.found: list[AskedSecret] = []
        self.is_certain = False
        self.renew(line, cue)

    def renew(self, line: Line, cue: Cue) -> None:
        """Asking again keeps what was given so far, and waits for a whole answer."""
        self.asker, self.cue = line.speaker, cue
        self.line, self.place, self.follows_cue = line, cue.end, True
        self.since_cue = 0
        self.size = SIZES[self.topic] if cue.is_sure else UNSURE_SIZES[self.topic]
        if self.topic is Topic.SOCIAL and LAST_FOUR.search(cue.sentence):
            self.size = LAST_FOUR_OF_SOCIAL

    def settle(self, line: Line, end: int) -> None:
        """The secret is known to end here. Only a correction, or a card's date and code, may still follow."""
        self.is_certain, self.since_cue = True, self.size.whole
        self.line, self.place, self.follows_cue = line, end, False
        self.given[line.speaker] += 0

    @property
    def is_whole(self) -> bool:
        return self.since_cue >= self.size.whole

    def has_lapsed(self, line: Line) -> bool:
        return line.turn - self.line.turn > (TURNS_TO_CORRECT if self.is_whole else TURNS_TO_WAIT)

    def offer(self, number: Number) -> bool:
        """Returns whether the number is taken as part of the answer."""
        if not self._answers(number):
            return False
        self.found.append(AskedSecret.of(self._topic_of(number), number))
        self.given[number.line.speaker] += len(number.digits)
        self.since_cue += len(number.digits)
        self.is_certain = self.is_certain or self.given[number.line.speaker] >= self.size.fewest
        self.line, self.place, self.follows_cue = number.line, number.end, False
        return True

    def offer_words(self, line: Line) -> None:
        """A month, or a day and month, may be given with no number at all."""
        start = self.place if line is self.line else 0
        date = DATE_IN_WORDS.search(line.lower, start, start + LONGEST_LINK)
        may_give = line is self.line or (self.cue.asks and line.speaker != self.asker)
        if date and may_give and not self.is_whole and line.links(start, date.start()):
            self.found.append(AskedSecret(self.topic, line, date.end() - len(date[0].lstrip(" -")), date.end(), ""))
            self.is_certain = True

    def findings(self) -> Iterator[AskedSecret]:
        if self.is_certain:
            yield from self.found

    def _answers(self, number: Number) -> bool:
        line, size = number.line, len(number.digits)
        goes_on = line is self.line
        start = self.place if goes_on else 0
        is_next_to_cue = goes_on and self.follows_cue and number.start - start <= 1
        if size > self.size.most or number.start - start > LONGEST_ASIDE or (number.is_measure and not is_next_to_cue):
            return False
        is_linked = line.links(start, number.start)
        if number.is_formatted and not (is_linked and (goes_on or line.is_terse)) and size < 8:
            return False
        if number.sizes == PHONE_GROUPS and not is_linked:
            return False
        # "The blue one" holds no digit of the answer.
        if size == 1 and not (is_linked and (goes_on or line.is_terse or self.topic in DATES)):
            return False
        if goes_on and self.follows_cue:
            return line.links(start, number.start, others=2)
        if not goes_on and line.speaker == AGENT and not self._agent_may_give(number):
            return False
        if self.is_whole:
            is_corrected = words.APOLOGY.search(line.lower, start, number.start) is not None
            return (is_linked or is_corrected) and (size >= 3 or line.is_terse or self._is_date(number))
        if goes_on:
            return (
                number.start - start <= LONGEST_LINK
                if self.size.whole > 6
                else line.links(start, number.start, others=2)
            )
        return is_linked or self.cue.asks or self.size.whole > 6

    def _agent_may_give(self, number: Number) -> bool:
        """Otherwise the agent's numbers are its own, or read-backs, which are found by their likeness."""
        is_giver = set(self.given) == {AGENT} or (not self.given and self.asker != AGENT)
        return is_giver and number.line.is_terse and not number.is_formatted

    def _is_date(self, number: Number) -> bool:
        return self.topic in DATES or AskedSecret.of(Topic.EXPIRY, number).start < number.start

    def _topic_of(self, number: Number) -> Topic:
        """What follows a whole card unasked is named by its shape."""
        if self.topic is Topic.CARD and self.is_whole:
            is_set_as_date = MONTH_AND_YEAR.fullmatch(number.digits) and len(number.groups) > 1
            if is_set_as_date or self._is_date(number):
                return Topic.EXPIRY
            if len(number.digits) == 3:
                return Topic.CODE
        return self.topic
