"""Weighted observations, and the interval that goes with an estimate. Shares run from 0 to 1 throughout."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

ALPHA = 0.05


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low


@dataclass(frozen=True)
class Sample:
    """Sums over values from 0 to 1. A yes or no is a value of 1 or 0."""

    count: int = 0
    weight: float = 0
    squared_weight: float = 0
    total: float = 0
    squared_total: float = 0

    @classmethod
    def of(cls, value: float, *, count: int = 1, weight: float = 1) -> Self:
        """`count` observations of one value, each of this weight."""
        return cls(count, count * weight, count * weight**2, count * weight * value, count * weight * value**2)

    @classmethod
    def of_share(cls, hits: int, count: int) -> Self:
        return cls(count, count, count, hits, hits)

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(
            self.count + other.count,
            self.weight + other.weight,
            self.squared_weight + other.squared_weight,
            self.total + other.total,
            self.squared_total + other.squared_total,
        )

    @property
    def mean(self) -> float:
        return min(1.0, self.total / self.weight) if self.weight else 0.0

    @property
    def mean_square(self) -> float:
        return min(1.0, self.squared_total / self.weight) if self.weight else 0.0

    @property
    def effective_size(self) -> float:
        """Kish's: how many equally weighted observations would tell as much."""
        return self.weight**2 / self.squared_weight if self.weight else 0.0


def pooled(samples: Iterable[Sample]) -> Sample:
    return sum(samples, Sample())
