"""Finds payment card numbers in text, written in digits or spoken as words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

SHORTEST, LONGEST = 13, 19
ISSUERS = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}"  # Mastercard
    r"|3[47]\d{13}"  # American Express
    r"|3(?:0[0-59]|[689]\d)(?:\d{11}|\d{13})"  # Diners Club
    r"|(?:35\d\d|220[0-4]|5[06-8]\d\d|6\d{3})(?:\d{12}|\d{15})"  # JCB, Mir, Maestro, Discover, UnionPay, RuPay
    r"|62\d{15,16}|8[12]\d{14}"
)
FIRST_DIGITS = tuple("234568")
USUAL_GROUPS = {(4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 4, 3), (8, 8)}
EXPIRY = re.compile(r"(?:0[1-9]|1[0-2])[23]\d(?:\d{3,4})?")
CARD_WORDS = re.compile(r"card|visa|amex|american express|debit|credit|cv[vc]|tarjeta|karte|carte")

UNITS = {
    word: str(digit)
    for language in (
        "zero one two three four five six seven eight nine",
        "cero uno dos tres cuatro cinco seis siete ocho nueve",
        "null eins zwei drei vier fünf sechs sieben acht neun",
        "zéro un deux trois quatre cinq six sept huit neuf",
    )
    for digit, word in enumerate(language.split())
} | {"oh": "0", "o": "0", "nought": "0", "niner": "9", "zwo": "2"}
TEENS = {
    word: str(value)
    for value, word in enumerate(
        ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
        10,
    )
}
TENS = {
    word: f"{value}0"
    for value, word in enumerate(("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"), 2)
}
REPEATS = {"double": 2, "triple": 3, "treble": 3, "quadruple": 4}
ZEROS = {"hundred": "00", "thousand": "000"}
DIGITS = UNITS | TEENS | TENS | ZEROS
MOST_DIGITS = {word: len(digits) for word, digits in DIGITS.items()} | REPEATS
FILLERS = {"uh", "um", "uhm", "er", "erm", "ah", "eh", "and", "then", "dash", "hyphen", "space"}
COUNTED = {"digits", "numbers"}
COUNTING = {"first", "last", "next", "final"}
TOKEN = re.compile(r"\d+|[^\W\d_]+")
SEPARATOR = re.compile(r"[\s,.;_/|…·*\u200b\u2010-\u2015\u2212-]{0,6}")
NON_LETTERS = bytes(byte for byte in range(256) if not chr(byte).isalpha())
LETTERS_ONLY = bytes.maketrans(NON_LETTERS, b" " * len(NON_LETTERS))
ASCII_MOST_DIGITS = {word.encode(): digits for word, digits in MOST_DIGITS.items()}


@dataclass(frozen=True, slots=True)
class Group:
    """Digits given in one piece, such as `4111`, "double five" or "forty two", and their place in the text."""

    digits: str
    start: int
    end: int


Run = Sequence[Group]


def digits_of(run: Run) -> str:
    return "".join(group.digits for group in run)


def is_card(digits: str) -> bool:
    if not ISSUERS.fullmatch(digits):
        return False
    doubled = sum((0, 2, 4, 6, 8, 1, 3, 5, 7, 9)[int(digit)] for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def mentions_a_card(text: str) -> bool:
    return CARD_WORDS.search(text.lower()) is not None


def has_digits(text: str, at_least: int) -> bool:
    """A quick upper bound, so that ordinary speech is never parsed."""
    if not text.isascii():
        tokens = TOKEN.findall(text.lower())
        return sum(len(token) if token.isdecimal() else MOST_DIGITS.get(token, 0) for token in tokens) >= at_least
    raw = text.encode().lower()
    written = len(raw) - len(raw.translate(None, b"0123456789"))
    return written + sum(filter(None, map(ASCII_MOST_DIGITS.get, raw.translate(LETTERS_ONLY).split()))) >= at_least


def read_runs(text: str) -> list[Run]:
    """The stretches of text that hold nothing but numbers, separators and hesitation."""
    tokens = list(TOKEN.finditer(text))
    words = [token[0].lower() for token in tokens] + [""] * 3
    runs: list[list[Group]] = []
    index, reached, is_open = 0, 0, False
    while index < len(tokens):
        word, start = words[index], tokens[index].start()
        used = 1
        if word in MOST_DIGITS or word.isdecimal():
            is_open = is_open and SEPARATOR.fullmatch(text, reached, start) is not None
            digits, used = _read_group(words, index, tokens)
            # "The last four digits" counts digits, and an opening "oh" is an exclamation.
            counts = word in ("four", "4", "eight") and (words[index - 1] in COUNTING or words[index + 1] in COUNTED)
            if digits is None or counts or (not is_open and word in ("oh", "o") and text.startswith(",", start + 2)):
                is_open = False
            else:
                if not is_open:
                    runs.append([])
                runs[-1].append(Group(digits, start, tokens[index + used - 1].end()))
                is_open = True
        elif word not in FILLERS:
            is_open = False
        index += used
        reached = tokens[index - 1].end()
    return list(runs)


def _read_group(words: list[str], index: int, tokens: list[re.Match[str]]) -> tuple[str | None, int]:
    """The digits that start at this word, and how many words they take."""
    word, following, third = words[index : index + 3]
    if word.isdecimal():
        return (word if word.isascii() else "".join(str(int(digit)) for digit in word)), 1
    if word in REPEATS:
        digit = UNITS.get(following) or (following if following in UNITS.values() else None)
        return (digit * REPEATS[word], 2) if digit else (None, 1)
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


def cards_in_run(run: Run, text: str, *, expected: bool) -> Iterator[Run]:
    """Every part of a run that is a card number.

    One in ten numbers passes the Luhn check by chance, so an oddly grouped part of a longer run counts only
    when a card is `expected`, or when the run is dictated digit by digit and starts or ends with it.
    """
    if len(digits_of(run)) < SHORTEST:
        return
    for first in range(len(run)):
        if not run[first].digits.startswith(FIRST_DIGITS) or _is_phone_or_fraction(run[first], text):
            continue
        if _runs_into_expiry(run[first].digits, expected=expected):
            yield run[first : first + 1]
        digits = ""
        for last in range(first, min(first + 2 * LONGEST, len(run))):
            digits += run[last].digits
            if len(digits) > LONGEST:
                break
            if len(digits) >= SHORTEST and is_card(digits):
                part = run[first : last + 1]
                sizes = tuple(len(group.digits) for group in part)
                is_decimal = len(part) == 2 and text[part[0].end : part[1].start] == "." and sizes != (8, 8)
                is_at_an_end = first == 0 or last == len(run) - 1
                is_plain = len(part) in (1, len(run)) or sizes in USUAL_GROUPS or (is_at_an_end and max(sizes) <= 2)
                if (is_plain or expected) and not is_decimal:
                    yield part


def _runs_into_expiry(digits: str, *, expected: bool) -> bool:
    """Whether one block of digits is a card followed by its expiry date or security code, as keyed in."""
    if not 18 <= len(digits) <= 24:
        return False
    return any(
        is_card(digits[:size]) and (EXPIRY.fullmatch(digits, size) or (expected and len(digits) - size in (3, 4)))
        for size in (15, 16)
    )


def _is_phone_or_fraction(group: Group, text: str) -> bool:
    before = text[max(0, group.start - 2) : group.start]
    is_phone = before.endswith("+") and not before[0].isalnum() and len(group.digits) <= 15
    return is_phone or (len(group.digits) >= SHORTEST and before.endswith(".") and before[0].isdigit())
