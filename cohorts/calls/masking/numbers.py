"""Reads the numbers in a text, whether they are written in digits or spoken as words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cohorts.calls.masking import words
from cohorts.calls.masking.words import AMBIGUOUS, DIGITS, HESITATIONS, REPEATS, TEENS, TENS, UNITS, ZEROS

SEPARATOR = re.compile(r"[\s,.:;_/|…·*$£€\u200b\u2010-\u2015\u2212-]{0,6}")
COUNTING = words.word_set("first last next final")
CLAUSE_OPENERS = HESITATIONS | {"", "i", "is", "ok", "okay", "sorry", "no", "thanks"}
POINTING = COUNTING | words.word_set("the this that which other same new old")
LONGEST_LINK = 80

MEASURE_BEFORE = re.compile(r"(?:[^\W\d]|\b(?:end(?:ing|s)(?: in| with)?|over|under|than) )$")
MEASURE_AFTER = re.compile(r"%| (?:dollars?|bucks|cents|euros?|pounds?|percent|miles|points|[ap]\.?m(?! i\b))\b")
COUNT_AFTER = re.compile(
    r"[ -]?(?:(?:sec|second|moment|min|minute|hour|day|night|week|month|year|digit|number|time)s?|more)\b"
)
CLOCK_TIMES = re.compile(r"(?:(?:[01]?\d|2[0-3]):[0-5][05](?:\D{1,8}|$)){2,}")
PRICE_OR_TIME = re.compile(r"[$£€¥₹]|\d:\d|(?<![\d.])\d+\.\d+(?!\.?\d)")
IBAN_BEFORE = re.compile(r"\b(?!CC)[A-Z]{2}(?:\d\d ?[A-Z]{4} ?)?$")


class DigitGroup(NamedTuple):
    """Digits given in one piece, such as `4111`, "double five" or "forty two", and their place in the text."""

    digits: str
    start: int
    end: int


@dataclass(eq=False)
class Line:
    """What one speaker says in one turn, or a whole text that has no speakers."""

    turn: int
    speaker: str
    text: str

    def __post_init__(self) -> None:
        self.lower = words.lowered(self.text)

    @cached_property
    def numbers(self) -> list["Number"]:
        return [Number(self, groups) for groups in _read_runs(self.lower)] if words.count_digits(self.lower) else []

    @cached_property
    def is_terse(self) -> bool:
        """Whether it holds little but numbers, as in dictation."""
        return len(self.text) <= 2 * LONGEST_LINK and words.other_words(self.lower) <= 1

    def links(self, start: int, end: int, *, others: int = 0) -> bool:
        """Whether this stretch only leads up to a number, but for so many other words."""
        return end - start <= LONGEST_LINK and words.other_words(self.lower[start:end]) <= others

    def with_markers(self, spans: Iterable[tuple[int, int, str]]) -> str:
        """Spans come in order of their start. Those that overlap share the first one's marker."""
        parts: list[str] = []
        reached = -1
        for start, end, marker in spans:
            if start > reached:
                parts += [self.text[max(reached, 0) : start], marker]
            reached = max(reached, end)
        return "".join(parts) + self.text[max(reached, 0) :]


class Number:
    """A stretch of a line that holds nothing but digits, separators and hesitation."""

    __slots__ = ("digits", "end", "groups", "line", "start")

    def __init__(self, line: Line, groups: Sequence[DigitGroup]) -> None:
        self.line, self.groups = line, groups
        self.digits = "".join([group.digits for group in groups])
        self.start, self.end = groups[0].start, groups[-1].end

    def part(self, first: int, after: int) -> "Number":
        return Number(self.line, self.groups[first:after])

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(group.digits) for group in self.groups)

    @property
    def is_measure(self) -> bool:
        """Whether it is plainly an amount, a count, a list of times, part of a name or a card's last digits."""
        text, size = self.line.lower, len(self.digits)
        if size < 8 and (
            MEASURE_BEFORE.search(text, max(0, self.start - 13), self.start) or MEASURE_AFTER.match(text, self.end)
        ):
            return True
        is_count = size <= 2 and COUNT_AFTER.match(text, self.end)
        return bool(is_count or CLOCK_TIMES.fullmatch(text, self.start, self.end)) or self.is_iban

    @property
    def is_formatted(self) -> bool:
        """Whether it is written as a price, a decimal or a time. A transcriber may do that to dictated digits too."""
        return PRICE_OR_TIME.search(self.line.lower[max(0, self.start - 1) : self.end]) is not None

    @property
    def is_iban(self) -> bool:
        return IBAN_BEFORE.search(self.line.text, max(0, self.start - 11), self.start) is not None


def _read_runs(text: str) -> list[list[DigitGroup]]:
    tokens = list(words.TOKEN.finditer(text))
    said = [token[0] for token in tokens] + [""] * 3
    runs: list[list[DigitGroup]] = []
    resume, reached, is_open = 0, 0, False
    for index, word in enumerate(said):
        if index < resume:
            continue
        if word.isdecimal():
            digits, used = word if word.isascii() else "".join(str(int(digit)) for digit in word), 1
        elif word in DIGITS or word in REPEATS:
            digits, used = _read_spoken(text, tokens, said, index, is_open=is_open)
        else:
            if is_open := is_open and word in HESITATIONS:
                reached = tokens[index].end()
            continue
        if not used:
            is_open = False
            continue
        start, resume = tokens[index].start(), index + used
        if not (is_open and SEPARATOR.fullmatch(text, reached, start)):
            runs.append([])
        reached, is_open = tokens[resume - 1].end(), True
        runs[-1].append(DigitGroup(digits, start, reached))
    return runs


def _read_spoken(
    text: str, tokens: list[re.Match[str]], said: list[str], index: int, *, is_open: bool
) -> tuple[str, int]:
    """The digits that start at this word, and how many words they take: none, if it is no number here."""
    before, (word, following, third) = said[index - 1], said[index : index + 3]
    if word in REPEATS:
        digit = DIGITS.get(following, following)
        return (digit * REPEATS[word], 2) if len(digit) == 1 and digit.isdecimal() else ("", 0)
    if word in AMBIGUOUS:
        # "Oh, four..." opens with an exclamation, and "from 4 to 5" has no third digit.
        exclaims = not is_open and text.startswith(("oh,", "oh!", "oh."), tokens[index].start())
        ends_clause = following in CLAUSE_OPENERS or not text.startswith(" ", tokens[index].end())
        is_beside_spoken = (
            following in DIGITS or following in REPEATS or (is_open and not before.isdecimal() and ends_clause)
        )
        is_among_digits = word in UNITS and (is_open or following.isdecimal())
        is_alone = len(tokens) == 1
        return (DIGITS[word], 1) if is_alone or ((is_beside_spoken or is_among_digits) and not exclaims) else ("", 0)
    # "The last four" counts digits, and "that one" points at something.
    if (word in ("four", "eight") and before in COUNTING) or (
        word == "one" and before in POINTING and following not in DIGITS
    ):
        return "", 0
    if word in TENS and following == "y" and third in UNITS:
        return TENS[word][0] + UNITS[third], 3
    if word in TENS and UNITS.get(following, "0") != "0" and tokens[index + 1].start() - tokens[index].end() == 1:
        return TENS[word][0] + UNITS[following], 2
    if word in ZEROS:
        # In "four thousand two hundred and twelve", the later words fill the zeros.
        filled = third if following == "and" else following
        if word == "thousand" and third == "hundred":
            return "", 1
        if filled in TENS or filled in TEENS:
            return ZEROS[word][2:], 1
        if following == "and" and filled in UNITS:
            return ZEROS[word][1:], 1
    return DIGITS[word], 1
