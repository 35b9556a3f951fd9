"""The arithmetic of the bill. Time is counted in seconds, and money is rounded once per month."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")
WORDS_PER_MINUTE = 150


def rounded(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)


@dataclass(frozen=True)
class Length:
    seconds: Decimal
    estimated: bool


def billable_length(known_seconds: float | None, words: int) -> Length:
    seconds = Decimal(words * 60) / WORDS_PER_MINUTE if known_seconds is None else Decimal(str(known_seconds))
    return Length(seconds.quantize(Decimal("0.001"), ROUND_HALF_UP), estimated=known_seconds is None)


@dataclass(frozen=True)
class Price:
    free_minutes: Decimal
    per_minute: Decimal

    def exact_cost(self, seconds: Decimal) -> Decimal:
        return max(Decimal(0), seconds - self.free_minutes * 60) * self.per_minute / 60

    def cost(self, seconds: Decimal) -> Decimal:
        return rounded(self.exact_cost(seconds))

    def free_minutes_left(self, seconds: Decimal) -> Decimal:
        return rounded(max(Decimal(0), self.free_minutes - seconds / 60))
