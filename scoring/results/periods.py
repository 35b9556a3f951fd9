"""A stretch of call time, and the rollup buckets that cover it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from django.db.models import Q

from cohorts.eligibility import day_start

# Every zone's midnight falls on a quarter hour, so the smallest bucket serves them all.
QUARTER_HOUR = timedelta(minutes=15)
SPANS = (timedelta(days=32), timedelta(days=1), QUARTER_HOUR)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRST_DAY, LAST_DAY = date(1980, 1, 1), date(2300, 1, 1)


@dataclass(frozen=True)
class Period:
    """From `start` up to, but not including, `end`. The default is all history."""

    start: datetime = datetime(1980, 1, 1, tzinfo=UTC)
    end: datetime = datetime(2300, 1, 1, tzinfo=UTC)

    @classmethod
    def of_days(cls, first: date | None, last: date | None, zone: ZoneInfo) -> Self:
        """Both days are included."""
        start = day_start(min(max(first, FIRST_DAY), LAST_DAY), zone) if first else cls.start
        end = day_start(min(max(last, FIRST_DAY), LAST_DAY) + timedelta(days=1), zone) if last else cls.end
        return cls(start.astimezone(UTC), end.astimezone(UTC))

    def contains(self, field: str) -> Q:
        return Q(**{f"{field}__gte": self.start, f"{field}__lt": self.end})

    def buckets(self, spans: tuple[timedelta, ...] = SPANS) -> Iterator[tuple[timedelta, "Period"]]:
        """The period as runs of whole buckets, each as long as fits. Its ends count to the quarter hour."""
        span, *finer = spans
        start, end = _ceiling(self.start, span), _floor(self.end, span)
        if not finer:
            yield span, Period(_floor(self.start, span), end)
        elif start >= end:
            yield from self.buckets(tuple(finer))
        else:
            yield span, Period(start, end)
            for edge in (Period(self.start, start), Period(end, self.end)):
                if edge.start < edge.end:
                    yield from edge.buckets(tuple(finer))


def _floor(moment: datetime, span: timedelta) -> datetime:
    return EPOCH + (moment - EPOCH) // span * span


def _ceiling(moment: datetime, span: timedelta) -> datetime:
    return EPOCH - (EPOCH - moment) // span * span


ALL_HISTORY = Period()
