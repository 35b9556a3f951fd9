"""A month's statement: a line per charge, adding up to the month's cost to the cent."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

from django.http import StreamingHttpResponse

from billing.models import MonthlyUsage, UsageEntry
from qaproject.common.keyset import Order
from qaproject.common.spreadsheets import csv_response

AS_CHARGED = Order("Oldest first", UsageEntry, "charged_at")
HEADER = (
    "charged_at",
    "result_id",
    "cohort",
    "agent",
    "call",
    "seconds",
    "length",
    "free_seconds",
    "price_per_minute",
    "amount",
    "prompt_tokens",
    "completion_tokens",
)


def lines(usage: MonthlyUsage) -> Iterator[tuple[object, ...]]:
    """A line's amount is what it adds to the rounded running total, so rounding happens once and never drifts."""
    price, used = usage.price, Decimal(0)
    for entry in chain.from_iterable(AS_CHARGED.batches(usage.entries, 2000)):
        before, used = used, used + entry.seconds
        yield (
            entry.charged_at.isoformat(timespec="seconds"),
            entry.result_id,
            entry.cohort_name,
            entry.agent,
            entry.call_external_id,
            entry.seconds,
            "estimated from the words spoken" if entry.estimated else "timed",
            min(entry.seconds, max(Decimal(0), price.free_minutes * 60 - before)),
            float(price.per_minute),
            price.cost(used) - price.cost(before),
            entry.prompt_tokens,
            entry.completion_tokens,
        )


def statement_response(usage: MonthlyUsage) -> StreamingHttpResponse:
    return csv_response(f"callqa-statement-{usage.month:%Y-%m}.csv", HEADER, lines(usage))
