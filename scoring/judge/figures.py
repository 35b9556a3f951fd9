"""Numbers in a text, whether written in digits or spelled out."""

import re
from collections.abc import Iterator

UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
VALUES = {word: n for n, word in enumerate(UNITS.split())} | {word: 20 + 10 * n for n, word in enumerate(TENS.split())}
SCALES = {"hundred": 100, "thousand": 1000}
REPEATS = {"double": 1, "triple": 2}
NUMBER_WORD = "(?:" + "|".join(sorted([*VALUES, *SCALES], key=len, reverse=True)) + r")\b"
SPELLED = rf"\b{NUMBER_WORD}(?:(?:[ -]|(?<=dred) and |(?<=sand) and ){NUMBER_WORD}){{0,7}}"
DIGITS = r"(?<!\d)(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:\.\d{1,4})?(?!\d)"
NUMBER = re.compile(f"{DIGITS}|{SPELLED}")
AMOUNT = re.compile(
    rf"[$€£] ?(?P<marked>{DIGITS})|(?P<named>{DIGITS}|{SPELLED})[ -]?(?:%|(?:percent|dollars?|euros?|pounds?)\b)"
)
UNIT_OF_TIME = re.compile(r"(?<![a-z])(day|week|month|year)s?(?![a-z])")
PERIOD = re.compile(
    rf"\b(?:within|up to|takes?|have|valid for) (?:(?:{DIGITS}|{SPELLED})(?: to | or |-))?(?P<count>{DIGITS}|{SPELLED})"
    rf" (?:business |working |calendar )?{UNIT_OF_TIME.pattern}"
)
DAYS = {"day": 1, "week": 7, "month": 30, "year": 360}
NEARBY = 30


def numbers(text: str) -> set[float]:
    """`text` is in lower case."""
    return set(map(_value, set(NUMBER.findall(text))))


def in_digits(words: list[str]) -> Iterator[str]:
    """The words, with each spelled number in digits: "nine one one" is 9, 1, 1 and "twenty four" is 24."""
    spelled: list[str] = []
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if spelled and (_continues(spelled[-1], word) or (word == "and" and spelled[-1] in SCALES and after in VALUES)):
            spelled.append(word)
            continue
        if spelled:
            yield f"{_value(' '.join(spelled)):.0f}"
        spelled = [word] if word in VALUES or word in SCALES else []
        if word in REPEATS and _is_digit(after):
            yield from [str(VALUES.get(after, after))] * REPEATS[word]
        elif not spelled:
            yield "0" if word in ("oh", "o") and _is_digit(after) and (_is_digit(before) or before in SCALES) else word
    if spelled:
        yield f"{_value(' '.join(spelled)):.0f}"


def _is_digit(word: str) -> bool:
    return word.isdigit() or word in VALUES or word == "oh"


def _continues(last: str, word: str) -> bool:
    """After "eight hundred", a lone digit more often starts the next part of a phone number."""
    if word in SCALES:
        return last != word and last != "thousand"
    if last in SCALES or last == "and":
        return VALUES.get(word, 0) >= (10 if last == "hundred" else 1)
    return VALUES[last] >= 20 and VALUES[last] % 10 == 0 and 0 < VALUES.get(word, 0) < 10


def amounts(text: str) -> Iterator[tuple[str, float]]:
    """Each sum of money or percentage, as said and as a number."""
    for match in AMOUNT.finditer(text):
        yield match[0], _value(match["marked"] or match["named"])


def promised_periods(text: str) -> Iterator[tuple[str, float]]:
    """Each deadline or allowance, such as "within 7 days", as said and in days."""
    for match in PERIOD.finditer(text):
        yield match[0], _value(match["count"]) * DAYS[match[2]]


def possible_periods(text: str) -> set[float]:
    """In days, every number near a unit of time, since a tool may write `"valid_days": 30`."""
    periods = set()
    for unit in UNIT_OF_TIME.finditer(text):
        counts = {1.0, *numbers(text[max(0, unit.start() - NEARBY) : unit.end() + NEARBY])}
        periods |= {count * DAYS[unit[1]] for count in counts}
    return periods


def _value(number: str) -> float:
    if number[0].isdigit():
        return float(number.replace(",", ""))
    thousands = rest = 0
    for word in re.split("[ -]", number):
        if word == "thousand":
            thousands, rest = max(rest, 1) * 1000, 0
        elif word == "hundred":
            rest = max(rest, 1) * 100
        elif word in VALUES:
            # "three fifteen" is how a price of 315 is often said.
            rest = rest * 100 + VALUES[word] if 0 < rest < 20 and VALUES[word] >= 10 else rest + VALUES[word]
    return thousands + rest
