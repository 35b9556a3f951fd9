"""Billing months, which are UTC months and are named by their first day."""

from datetime import UTC, date, datetime, time, timedelta


def month_of(moment: datetime) -> date:
    return moment.astimezone(UTC).date().replace(day=1)


def next_month(month: date) -> date:
    return (month + timedelta(days=32)).replace(day=1)


def month_range(month: date) -> tuple[datetime, datetime]:
    return datetime.combine(month, time.min, UTC), datetime.combine(next_month(month), time.min, UTC)


class MonthConverter:
    """Reads 2026-03 in a URL."""

    regex = r"2\d{3}-\d{2}"

    def to_python(self, value: str) -> date:
        return date.fromisoformat(f"{value}-01")

    def to_url(self, value: date) -> str:
        return f"{value:%Y-%m}"
