"""The statistics work in shares of 1. Pages and the API show points out of 100."""

from typing import Self, overload

from pydantic import BaseModel

from scoring.statistics.samples import Interval, Sample


@overload
def percent(share: float) -> float: ...
@overload
def percent(share: float | None) -> float | None: ...
def percent(share: float | None) -> float | None:
    # Adding zero turns -0.0 into 0.0.
    return None if share is None else round(100 * share, 1) + 0


def mean_percent(sample: Sample) -> float | None:
    return percent(sample.mean) if sample.count else None


class Estimate(BaseModel):
    """A figure with its 95% interval."""

    estimate: float
    low: float
    high: float

    @classmethod
    def of(cls, interval: Interval | None) -> Self | None:
        if interval is None:
            return None
        return cls(estimate=percent(interval.estimate), low=percent(interval.low), high=percent(interval.high))

    @property
    def width(self) -> float:
        return round(self.high - self.low, 1)
