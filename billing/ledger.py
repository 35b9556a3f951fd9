"""Charging each result once, within the workspace's spend limit."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from billing.models import MonthlyUsage, Plan, UsageEntry
from billing.months import month_of, month_range
from qaproject.workspaces.models import Activity, Actor, Workspace
from qaproject.workspaces.notices import tell_admins

WARNING_SHARE = Decimal("0.8")
NEAR = "Once it is reached, further calls are skipped. You can raise it on the Usage page."
REACHED = "Calls beyond the limit are skipped. Raise it on the Usage page, then choose Run now to score them."


def seconds_this_month(workspace: Workspace) -> Decimal:
    usage = MonthlyUsage.objects.filter(workspace=workspace, month=month_of(timezone.now())).first()
    return usage.seconds if usage else Decimal(0)


def hold_month(workspace: Workspace) -> Decimal:
    """The seconds charged this month, which stay so until the caller's transaction ends."""
    return _locked_month(workspace, timezone.now()).seconds


def charge(*, workspace: Workspace, entries: Sequence[UsageEntry]) -> set[UUID]:
    """Writes the entries in the caller's transaction. Returns the ids of the results that the spend limit refused."""
    if not entries:
        return set()
    now = timezone.now()
    # Only a machine whose clock is far behind can find its month closed.
    while (usage := _locked_month(workspace, now)).closed_at:
        now = month_range(usage.month)[1]
    # Read under the lock, so that terms or a limit saved a moment ago already hold.
    plan = Plan.of(workspace)
    refused = beyond_limit(plan, usage.seconds, {entry.result_id: entry.seconds for entry in entries})
    accepted = [entry for entry in entries if entry.result_id not in refused]
    for entry in accepted:
        entry.workspace, entry.charged_at = workspace, now
    UsageEntry.objects.bulk_create(accepted)
    usage.seconds += sum(entry.seconds for entry in accepted)
    usage.results += len(accepted)
    vars(usage).update(plan.terms)
    usage.save()
    if not refused:
        _warn_if_near(plan, usage.seconds)
    return refused


@transaction.atomic
def set_spend_limit(*, workspace: Workspace, limit: Decimal | None, actor: Actor) -> None:
    Plan.objects.update_or_create(workspace=workspace, defaults={"spend_limit": limit})
    action = "Removed the spend limit" if limit is None else f"Set the monthly spend limit to ${limit:.2f}"
    Activity.record(workspace=workspace, actor=actor, action=action)
    review_warnings(workspace)


def review_warnings(workspace: Workspace) -> None:
    """Call when the month, the limit or the terms may have changed."""
    plan = Plan.of(workspace)
    _clear_outdated(plan)
    _warn_if_near(plan, seconds_this_month(workspace))


def _clear_outdated(plan: Plan) -> None:
    plan.workspace.notice_set.filter(topic__startswith="spend:").exclude(topic__startswith=_topic(plan)).delete()


def _locked_month(workspace: Workspace, moment: datetime) -> MonthlyUsage:
    # A new row gets its terms from the charge that made it.
    return MonthlyUsage.objects.select_for_update().get_or_create(
        workspace=workspace, month=month_of(moment), defaults=Plan(workspace=workspace).terms
    )[0]


def beyond_limit(plan: Plan, used: Decimal, lengths: Mapping[UUID, Decimal]) -> set[UUID]:
    """The results that do not fit after `used` seconds. If there are any, the admins are told."""
    refused: set[UUID] = set()
    if plan.spend_limit is None:
        return refused
    for result_id, seconds in lengths.items():
        if plan.price.exact_cost(used + seconds) > plan.spend_limit:
            refused.add(result_id)
        else:
            used += seconds
    if refused:
        _warn(plan, 100)
    return refused


def _warn_if_near(plan: Plan, seconds: Decimal) -> None:
    if plan.spend_limit and (share := plan.price.cost(seconds) / plan.spend_limit) >= WARNING_SHARE:
        _warn(plan, 100 if share >= 1 else 80)


def _warn(plan: Plan, percent: int) -> None:
    limit = f"The ${plan.spend_limit:,.2f} spend limit for {timezone.now():%B}"
    _clear_outdated(plan)
    if percent == 100:
        outdated = plan.workspace.notice_set.filter(topic=f"{_topic(plan)}80", dismissed_at=None)
        outdated.update(dismissed_at=timezone.now())
    elif plan.workspace.notice_set.filter(topic=f"{_topic(plan)}100").exists():
        return
    tell_admins(
        workspace=plan.workspace,
        topic=f"{_topic(plan)}{percent}",
        subject=f"{limit} is reached" if percent == 100 else f"{limit} is {percent}% used",
        body=REACHED if percent == 100 else NEAR,
    )


def _topic(plan: Plan) -> str:
    """A warning is about one month under one limit, allowance and price."""
    amounts = (plan.spend_limit, plan.price.free_minutes, plan.price.per_minute)
    terms = ":".join("none" if amount is None else f"{amount.normalize():f}" for amount in amounts)
    return f"spend:{month_of(timezone.now())}:{terms}:"
