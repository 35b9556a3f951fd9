"""Charging each result once, within the workspace's spend limit."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

from django.utils import timezone

from billing.models import MonthlyUsage, Plan, UsageEntry
from qaproject.workspaces.models import Workspace
from qaproject.workspaces.notices import tell_admins

WARNING_SHARE = Decimal("0.8")


def month_of(moment: datetime) -> date:
    return moment.astimezone(UTC).date().replace(day=1)


def seconds_this_month(workspace: Workspace) -> Decimal:
    usage = MonthlyUsage.objects.filter(workspace=workspace, month=month_of(timezone.now())).first()
    return usage.seconds if usage else Decimal(0)


def unaffordable(*, workspace: Workspace, lengths: Mapping[UUID, Decimal]) -> set[UUID]:
    """The results that the limit would refuse now. It saves a judge's request; `charge` has the last word."""
    plan = Plan.of(workspace)
    return set() if plan.spend_limit is None else _refuse(plan, seconds_this_month(workspace), lengths)


def charge(*, workspace: Workspace, entries: Sequence[UsageEntry]) -> set[UUID]:
    """Writes the entries in the caller's transaction. Returns the ids of the results that the spend limit refused."""
    if not entries:
        return set()
    now, plan = timezone.now(), Plan.of(workspace)
    terms = {"price_per_minute": plan.price.per_minute, "free_minutes": plan.price.free_minutes}
    usage, _ = MonthlyUsage.objects.select_for_update().get_or_create(
        workspace=workspace, month=month_of(now), defaults=terms
    )
    refused = _refuse(plan, usage.seconds, {entry.result_id: entry.seconds for entry in entries})
    accepted = [entry for entry in entries if entry.result_id not in refused]
    for entry in accepted:
        entry.workspace, entry.charged_at = workspace, now
    UsageEntry.objects.bulk_create(accepted)
    usage.seconds += sum(entry.seconds for entry in accepted)
    usage.results += len(accepted)
    vars(usage).update(terms)
    usage.save()
    if plan.spend_limit and not refused:
        _warn(plan, plan.price.cost(usage.seconds) / plan.spend_limit)
    return refused


def _refuse(plan: Plan, used: Decimal, lengths: Mapping[UUID, Decimal]) -> set[UUID]:
    refused: set[UUID] = set()
    if plan.spend_limit is None:
        return refused
    for result_id, seconds in lengths.items():
        if plan.price.exact_cost(used + seconds) > plan.spend_limit:
            refused.add(result_id)
        else:
            used += seconds
    if refused:
        _warn(plan, Decimal(1))
    return refused


def _warn(plan: Plan, share_spent: Decimal) -> None:
    if share_spent < WARNING_SHARE:
        return
    percent = 100 if share_spent >= 1 else 80
    tell_admins(
        workspace=plan.workspace,
        topic=f"spend:{month_of(timezone.now())}:{plan.spend_limit}:{percent}",
        subject=f"{percent}% of the ${plan.spend_limit} monthly spend limit is used",
        body="Calls beyond the limit are skipped. Raise it on the Usage page, then choose Run now to score them.",
    )
