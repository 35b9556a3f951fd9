"""How long failed work waits before its next try, and when it is given up."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Self


@dataclass(frozen=True)
class Backoff:
    """`waits` are the seconds after the first failure, the second and so on. The last one repeats."""

    waits: tuple[float, ...]
    max_tries: int | None

    @classmethod
    def doubling(cls, first: float, longest: float, *, max_tries: int | None) -> Self:
        waits = [first]
        while waits[-1] < longest:
            waits.append(min(waits[-1] * 2, longest))
        return cls(tuple(waits), max_tries)

    def is_spent(self, tries: int) -> bool:
        return self.max_tries is not None and tries >= self.max_tries

    def wait(self, tries: int, *, at_least: float = 0) -> timedelta | None:
        """The wait after that many failures in a row, or None when no try is left."""
        if self.is_spent(tries):
            return None
        return timedelta(seconds=max(self.waits[min(tries, len(self.waits)) - 1], at_least))
