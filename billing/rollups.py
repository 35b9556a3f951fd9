"""Recomputing monthly totals from the ledger, and closing the months that are over."""

from datetime import date, timedelta
from decimal import Decimal

from django.db import transaction
from django.db.models import Count, F, Subquery, Sum
from django.utils import timezone

from billing.models import MonthlyUsage, Plan, UsageEntry
from billing.months import month_of, month_range, next_month
from billing.subtotals import keep_subtotal
from qaproject.common import locks
from qaproject.workspaces.models import Workspace

# A charge stamped just before midnight may commit just after it.
GRACE = timedelta(hours=1)


def roll_up(workspace: Workspace) -> None:
    """Covers every month since the first charge that is not closed, so a missed run is caught up."""
    charges = UsageEntry.objects.filter(workspace=workspace).order_by("charged_at")
    first = charges.values_list("charged_at", flat=True).first()
    if first is None:
        return
    closed = set(workspace.monthlyusage_set.exclude(closed_at=None).values_list("month", flat=True))
    month = month_of(first)
    while month <= month_of(timezone.now()):
        if month not in closed:
            _roll_up_month(workspace, month)
        month = next_month(month)


@transaction.atomic
def _roll_up_month(workspace: Workspace, month: date) -> None:
    locks.hold(f"billing:{workspace.pk}")
    now, end, terms = timezone.now(), month_range(month)[1], Plan.of(workspace).terms
    usage, _ = MonthlyUsage.objects.get_or_create(workspace=workspace, month=month, defaults=terms)
    open_month = MonthlyUsage.objects.filter(pk=usage.pk, closed_at=None)
    # One statement reads the row and the ledger alike, so charging need not wait while a large month is added up.
    ledger = usage.entries.values("workspace")
    found = open_month.values_list(
        "seconds",
        "results",
        Subquery(ledger.annotate(total=Sum("seconds")).values("total")),
        Subquery(ledger.annotate(total=Count("*")).values("total")),
    ).first()
    if found is None:
        return
    seconds, results, true_seconds, true_results = found
    keep_subtotal(usage)
    open_month.update(
        seconds=F("seconds") + (true_seconds or Decimal(0)) - seconds,
        results=F("results") + (true_results or 0) - results,
        closed_at=now if now >= end + GRACE else None,
        **(terms if now < end else {}),
    )
