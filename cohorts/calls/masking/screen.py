"""Quick tests that rule a secret out, so that most calls and most of their data are never parsed."""

import re
from collections import defaultdict
from collections.abc import Sequence

from cohorts.calls.masking.cards import SOCIAL_AS_WRITTEN, may_open_a_card
from cohorts.calls.masking.cues import Topic
from cohorts.calls.masking.numbers import Line
from cohorts.calls.masking.requests import SIZES, TURNS_TO_WAIT
from cohorts.calls.masking.words import count_digits, other_words

# Every cue in `cues.py` for a secret, and every name of a field that holds one, has one of these in it.
CARD_STEMS = (
    *("card", "visa", "amex", "american ex", "debit", "pay", "paid", "charge ", "long number", "teen d", "teen-d"),
    *("16 d", "16-d", "cc n", "cc_", "ccn", 'cc"', 'pan"', "pan_", "tarjeta", "karte", "carte"),
)
SHORT_STEMS = (
    *("cv", "c v ", "csc", "securi", "signature", "ssn", "s s n", "social", "expir", "valid", "good t", "good u"),
    *("seguri", "seguro s", "cryptogr", "prüf", "sicherh", "venc", "caduc", "ablauf", "gültig", "[card"),
)
STEMS_AFTER_A_CARD = (
    "code",
    "the back",
    "reverse",
    "verific",
    "three d",
    "three n",
    "three-",
    "3 d",
    "3 n",
    "3-",
    "date on",
)
SHORT_EXPIRY = re.compile(r"exp(?:[^a-z]|date|m[mo]|y[ey])")
BIRTH_STEMS = ("birth", "dob", "d.o.b", "born", "nacim", "geburt", "naissance")

FEWEST_DIGITS_UNASKED = 14
# Where this is found, reading every number only to say so would be a waste. It also finds a list of groups.
DENSE_DIGITS = re.compile(rf"\d(?:[\W_]{{0,4}}\d){{{FEWEST_DIGITS_UNASKED - 1}}}")
TIME_OF_DAY = re.compile(r"(?<!\d)\d\d?:\d\d(?!\d)")


def text_needs_a_look(lower_text: str, *, birth_dates: bool) -> bool:
    has_card = _has(lower_text, CARD_STEMS)
    if _names_a_short_secret(lower_text, has_card=has_card, birth_dates=birth_dates):
        return True
    digits = count_digits(lower_text)
    if (has_card and digits >= SIZES[Topic.CARD].fewest) or (digits >= 9 and SOCIAL_AS_WRITTEN.search(lower_text)):
        return True
    if digits < FEWEST_DIGITS_UNASKED:
        return False
    text = TIME_OF_DAY.sub("x", lower_text)
    if DENSE_DIGITS.search(text):
        return True
    is_enough = count_digits(text) >= FEWEST_DIGITS_UNASKED
    return is_enough and any(len(number.digits) >= FEWEST_DIGITS_UNASKED for number in Line(0, "", text).numbers)


def speech_needs_a_look(turns: Sequence[tuple[str, str]], *, birth_dates: bool) -> bool:
    """Takes each turn's speaker and text."""
    whole = "\n".join([text for _, text in turns]).lower()
    has_card = _has(whole, CARD_STEMS)
    if _names_a_short_secret(whole, has_card=has_card, birth_dates=birth_dates):
        return True
    if "-" in whole and SOCIAL_AS_WRITTEN.search(whole):
        return True
    by_speaker = defaultdict(list)
    for turn, (speaker, text) in enumerate(turns):
        by_speaker[speaker].append((turn, text))
    return any(_may_dictate_a_card(said, has_card=has_card) for said in by_speaker.values())


def _may_dictate_a_card(said: list[tuple[int, str]], *, has_card: bool) -> bool:
    """Whether one speaker gives enough digits, with no long pause between them."""

    def digits_in(text: str) -> int:
        return count_digits((text if has_card or ":" not in text else TIME_OF_DAY.sub("x", text)).lower())

    fewest = SIZES[Topic.CARD].fewest if has_card else FEWEST_DIGITS_UNASKED
    if digits_in("\n".join([text for _, text in said])) < fewest:
        return False
    streak = last = 0
    for turn, text in said:
        # A digit or two in a sentence is no part of a card that nobody spoke of.
        if (digits := digits_in(text)) and (digits >= 3 or has_card or other_words(text.lower()) <= 1):
            streak, last = digits + (streak if turn - last <= TURNS_TO_WAIT else 0), turn
            if streak >= fewest:
                # Times and prices add up to as many digits, and reading the numbers costs less than reading the cues.
                numbers = (number for _, each in said for number in Line(0, "", each).numbers)
                return has_card or any(map(may_open_a_card, numbers))
    return False


def _has(lower_text: str, stems: tuple[str, ...]) -> bool:
    return any(map(lower_text.__contains__, stems))


def _names_a_short_secret(lower_text: str, *, has_card: bool, birth_dates: bool) -> bool:
    return (
        _has(lower_text, SHORT_STEMS)
        or ("exp" in lower_text and SHORT_EXPIRY.search(lower_text) is not None)
        or (has_card and _has(lower_text, STEMS_AFTER_A_CARD))
        or (birth_dates and _has(lower_text, BIRTH_STEMS))
    )
