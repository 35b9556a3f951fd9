"""The days that a report covers, and those that it is compared with."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from django.db import models

from scoring.results.periods import Period

DAY = timedelta(days=1)
MOST_STRETCHES = 31


@dataclass(frozen=True)
class Days:
    """Both ends are included."""

    first: date
    last: date

    def __str__(self) -> str:
        first, last = self.first, self.last
        if self.whole_months == 1:
            return f"{first:%B %Y}"
        if first == last:
            return f"{last:%B} {last.day}, {last.year}"
        if first.year != last.year:
            return f"{Days(first, first)} to {Days(last, last)}"
        month = "" if first.month == last.month else f"{last:%B} "
        return f"{first:%B} {first.day} to {month}{last.day}, {last.year}"

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def whole_months(self) -> int:
        after = self.last + DAY
        whole = self.first.day == after.day == 1
        return (after.year - self.first.year) * 12 + after.month - self.first.month if whole else 0

    @property
    def before(self) -> "Days":
        """As many calendar months if it is whole ones, and otherwise as many days."""
        back = relativedelta(months=self.whole_months) if self.whole_months else relativedelta(days=self.length)
        return Days(self.first - back, self.first - DAY)

    @property
    def stretch_length(self) -> int:
        """Days for a month or less, and whole weeks beyond that."""
        return 1 if self.length <= MOST_STRETCHES else 7 * -(-self.length // (7 * MOST_STRETCHES))

    def stretches(self) -> Iterator["Days"]:
        for offset in range(0, self.length, self.stretch_length):
            first = self.first + offset * DAY
            yield Days(first, min(first + (self.stretch_length - 1) * DAY, self.last))

    def period(self, zone: ZoneInfo) -> Period:
        return Period.of_days(self.first, self.last, zone)


class Cadence(models.TextChoices):
    WEEKLY = "weekly", "Every Monday, for the week before"
    MONTHLY = "monthly", "On the 1st, for the month before"

    def around(self, day: date) -> Days:
        if self == Cadence.WEEKLY:
            return Days(monday := day - day.weekday() * DAY, monday + 6 * DAY)
        return Days(day.replace(day=1), day + relativedelta(day=31))

    def last_ended(self, today: date) -> Days:
        return self.around(today).before
