"""Giving each closed month its invoice, and the two parties' details."""

from datetime import UTC, timedelta

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from billing.invoices.models import Buyer, Invoice, Seller, copy_of
from billing.models import MonthlyUsage
from billing.months import next_month
from billing.rollups import roll_up
from qaproject.common import locks
from qaproject.workspaces.models import Activity, Actor, Workspace


def issue_due(workspace: Workspace) -> None:
    """Nobody owes anything for synthetic calls, so the demo takes no number."""
    if workspace.is_demo:
        return
    for usage in _uninvoiced(workspace).order_by("month"):
        _issue(workspace, usage)


@transaction.atomic
def close_account(workspace: Workspace) -> None:
    """Deleting a workspace does not cancel its bill: the open month is invoiced as far as it went."""
    roll_up(workspace)
    workspace.monthlyusage_set.filter(closed_at=None, results__gt=0).update(closed_at=timezone.now())
    issue_due(workspace)


@transaction.atomic
def save_buyer(*, buyer: Buyer, actor: Actor) -> None:
    _hold_series()
    buyer.save()
    Invoice.objects.filter(workspace=buyer.workspace, buyer__isnull=True).update(buyer=copy_of(buyer))
    Activity.record(workspace=buyer.workspace, actor=actor, action="Changed the billing details")


@transaction.atomic
def save_seller(seller: Seller) -> None:
    _hold_series()
    seller.save()
    Invoice.objects.filter(seller__isnull=True).update(seller=copy_of(seller))


@transaction.atomic
def correct_details(*, invoice: Invoice, actor: Actor) -> None:
    """For a wrong name or address. The number, dates and amounts never change."""
    invoice.seller = copy_of(Seller.objects.first())
    if invoice.workspace:
        invoice.buyer = copy_of(Buyer.objects.filter(workspace=invoice.workspace).first())
        action = f"Put the present names and addresses on invoice {invoice}"
        Activity.record(workspace=invoice.workspace, actor=actor, action=action)
    invoice.save(update_fields=["seller", "buyer"])


def _hold_series() -> None:
    """A sequence would leave a gap at every rollback."""
    locks.hold("invoices")


def _uninvoiced(workspace: Workspace) -> QuerySet[MonthlyUsage]:
    invoiced = Invoice.objects.filter(workspace=workspace).values("month")
    return workspace.monthlyusage_set.exclude(closed_at=None).exclude(month__in=invoiced)


@transaction.atomic
def _issue(workspace: Workspace, usage: MonthlyUsage) -> None:
    _hold_series()
    if not _uninvoiced(workspace).filter(pk=usage.pk).exists():
        return
    seller, today = Seller.objects.first(), timezone.now().astimezone(UTC).date()
    terms, serial = seller or Seller(), Invoice.objects.aggregate(last=Max("serial", default=0))["last"] + 1
    Invoice.objects.create(
        serial=serial,
        number=f"{terms.prefix}{serial:06}",
        workspace=workspace,
        workspace_name=workspace.name,
        month=usage.month,
        last_day=max(usage.month, min(today, next_month(usage.month) - timedelta(days=1))),
        issued_on=today,
        due_on=today + timedelta(days=terms.days_to_pay),
        seller=copy_of(seller),
        buyer=copy_of(Buyer.objects.filter(workspace=workspace).first()),
        results=usage.results,
        seconds=usage.seconds,
        free_minutes=usage.free_minutes,
        price_per_minute=usage.price_per_minute,
        total=usage.price.cost(usage.seconds),
    )
