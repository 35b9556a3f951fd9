"""What an agent could know at some point in a call."""

import re
from collections import deque
from functools import lru_cache

from scoring.judge.figures import numbers
from scoring.judge.text import folded
from scoring.judge.vocabulary import name_words, terms

RECENT_AMOUNTS = 12
RECENT_NUMBERS = 400
CODE = re.compile(r"[A-Z\d]{5,12}")


class Sources:
    """Text is searched for terms, numbers or codes only when a claim needs them, and only once."""

    def __init__(self, instructions: str) -> None:
        # True once a tool has run whose result was not recorded: any figure may have come from it.
        self.incomplete = False
        self._instructions = _read_instructions(instructions)
        self._texts: list[str] = []
        self._read = {"terms": 0, "numbers": 0, "codes": 0}
        self._terms: set[str] = set()
        self._numbers: set[float] = set()
        self._codes: set[str] = set()
        self._recent_numbers: deque[float] = deque(maxlen=RECENT_NUMBERS)
        self._said_amounts: deque[float] = deque(maxlen=RECENT_AMOUNTS)

    def add(self, text: str) -> None:
        self._texts.append(text)

    def remember(self, amount: float) -> None:
        """An amount that the agent said, from which it may work out the next."""
        self._said_amounts.append(amount)

    def has_term(self, wanted: str) -> bool:
        for text in self._unread("terms"):
            self._terms |= terms(name_words(text)) | terms(name_words(text.lower()))
        return wanted in self._terms or wanted in self._instructions[0]

    def has_number(self, number: float) -> bool:
        for text in self._unread("numbers"):
            found = numbers(folded(text))
            self._recent_numbers.extend(sorted(found))
            # "Forty dollars and fifty cents" is read as far as the dollars.
            self._numbers.update(found, (each // 1 for each in found))
        return round(number, 2) in self._numbers or round(number, 2) in self._instructions[1]

    def has_code(self, code: str) -> bool:
        for text in self._unread("codes"):
            self._codes.update(CODE.findall(text.upper()), CODE.findall(text.upper().replace("-", "")))
        return code in self._codes or code in self._instructions[2]

    def explains(self, amount: float, *, worked_out: bool) -> bool:
        """Found in a source, in cents too, or one step of arithmetic away from known figures."""
        if not amount or any(map(self.has_number, (amount, amount * 100, amount / 100))):
            return True
        parts = [*self._said_amounts, *(self._recent_numbers if worked_out else ())]
        return any(
            (0 < part <= amount < 10 * part and round(amount / part, 4).is_integer() and part > 9)
            or amount == part
            or any(self._is_known(other) for other in (abs(amount - part), amount + part))
            for part in parts
        )

    def _is_known(self, number: float) -> bool:
        return round(number, 2) in self._said_amounts or (number > 9 and self.has_number(number))

    def _unread(self, kind: str) -> list[str]:
        start, self._read[kind] = self._read[kind], len(self._texts)
        return self._texts[start:]


@lru_cache(maxsize=16)
def _read_instructions(instructions: str) -> tuple[frozenset[str], set[float], set[str]]:
    return (
        terms(name_words(instructions.lower())),
        numbers(folded(instructions)),
        set(CODE.findall(instructions.upper())),
    )
