"""What an agent could know at some point in a call."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache

from scoring.judge.figures import amounts, numbers, possible_periods
from scoring.judge.text import folded
from scoring.judge.vocabulary import name_words, terms

RECENT_AMOUNTS = 12
RECENT_NUMBERS = 400
CODE = re.compile(r"[A-Z\d]{5,12}")

Reader = Callable[[str], Iterable[str | float]]


class Sources:
    """Text is searched for terms, numbers, periods or codes only when a claim needs them, and only once."""

    def __init__(self, instructions: str) -> None:
        # True once a tool has run whose result was not recorded: any figure may have come from it.
        self.incomplete = False
        self._instructions = instructions
        self._texts: list[str] = []
        self._found: dict[Reader, tuple[int, set[str | float]]] = {}
        self._recent_numbers: deque[float] = deque(maxlen=RECENT_NUMBERS)
        self._said_amounts: deque[float] = deque(maxlen=RECENT_AMOUNTS)

    def add(self, text: str) -> None:
        self._texts.append(text)

    def remember(self, amount: float) -> None:
        """An amount that the agent said, from which it may work out the next."""
        self._said_amounts.append(amount)

    def has_term(self, wanted: str) -> bool:
        return self._has(wanted, _terms)

    def has_number(self, number: float) -> bool:
        return self._has(round(number, 2), _numbers)

    def has_period(self, days: float) -> bool:
        return self._has(days, _periods)

    def has_code(self, code: str) -> bool:
        return self._has(code, _codes)

    def explains(self, amount: float, *, worked_out: bool) -> bool:
        """Found in a source, in cents too, or one step of arithmetic away from known figures."""
        if not amount or any(map(self.has_number, (amount, amount * 100, amount / 100))):
            return True
        parts = list(self._said_amounts)
        if worked_out:
            parts += [*self._recent_numbers, *_listed_prices(self._instructions)]
        return any(
            (9 < part <= amount < 10 * part and round(amount / part, 4).is_integer())
            or amount == part
            or any(self._is_known(other) for other in (abs(amount - part), amount + part))
            for part in parts
        )

    def _is_known(self, number: float) -> bool:
        return round(number, 2) in self._said_amounts or (number > 9 and self.has_number(number))

    def _has(self, wanted: str | float, reader: Reader) -> bool:
        read, found = self._found.get(reader) or (0, set())
        for text in self._texts[read:]:
            new = list(reader(text))
            found.update(new)
            if reader is _numbers:
                self._recent_numbers.extend(map(float, new))
        self._found[reader] = len(self._texts), found
        return wanted in found or wanted in _in_instructions(self._instructions, reader)


def _terms(text: str) -> frozenset[str]:
    return terms(name_words(text)) | terms(name_words(text.lower()))


def _numbers(text: str) -> list[float]:
    found = numbers(folded(text))
    # "Forty dollars and fifty cents" is read as far as the dollars.
    return sorted(found | {each // 1 for each in found})


def _periods(text: str) -> set[float]:
    return possible_periods(" ".join(name_words(text)))


def _codes(text: str) -> list[str]:
    return CODE.findall(text.upper()) + CODE.findall(text.upper().replace("-", ""))


@lru_cache(maxsize=16)
def _listed_prices(instructions: str) -> list[float]:
    return sorted({amount for _, amount in amounts(folded(instructions))})[:RECENT_NUMBERS]


@lru_cache(maxsize=64)
def _in_instructions(instructions: str, reader: Reader) -> frozenset[str | float]:
    return frozenset(reader(instructions))
