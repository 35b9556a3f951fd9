"""Who used a month's minutes, at a cost that does not grow with its charges."""

from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Count, Max, QuerySet, Sum
from django.utils import timezone
from pydantic import TypeAdapter

from billing.models import MonthlyUsage, Subtotal, UsageEntry

# A charge is dated before its transaction commits.
SETTLED_AFTER = timedelta(minutes=5)


class UsageLine(NamedTuple):
    cohort_id: str
    cohort_name: str
    agent: str
    results: int
    seconds: Decimal
    prompt_tokens: int
    completion_tokens: int


LINES = TypeAdapter(list[UsageLine])


def lines_of(usage: MonthlyUsage) -> list[UsageLine]:
    """The latest last. A cohort and agent can be in more than one."""
    kept = Subtotal.objects.filter(workspace=usage.workspace_id, month=usage.month).first()
    if kept is None:
        return _added_up(usage.entries)
    return LINES.validate_python(kept.lines) + _added_up(usage.entries.filter(charged_at__gte=kept.until))


def keep_subtotal(usage: MonthlyUsage) -> None:
    until = timezone.now() - SETTLED_AFTER
    found = {"until": until, "lines": _added_up(usage.entries.filter(charged_at__lt=until))}
    Subtotal.objects.update_or_create(workspace_id=usage.workspace_id, month=usage.month, defaults=found)


def _added_up(entries: QuerySet[UsageEntry]) -> list[UsageLine]:
    sums = entries.values_list("cohort_id", "cohort_name", "agent").annotate(
        Count("pk"), Sum("seconds"), Sum("prompt_tokens"), Sum("completion_tokens"), latest=Max("charged_at")
    )
    return [UsageLine(str(cohort), *rest) for cohort, *rest, _ in sums.order_by("latest")]
