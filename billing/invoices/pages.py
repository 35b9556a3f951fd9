from datetime import date
from decimal import Decimal

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from billing.invoices.issuing import save_buyer
from billing.invoices.models import Buyer, Invoice
from billing.usage import month_or_404
from qaproject.common.edit_forms import EditForm
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role, Workspace


class BuyerForm(EditForm, forms.ModelForm[Buyer]):
    class Meta:
        model = Buyer
        fields = ["name", "address", "tax_id", "email", "reference"]
        widgets = {"address": forms.Textarea({"rows": 4})}


def why_none(workspace: Workspace) -> str:
    if workspace.is_demo:
        return "The demo is never invoiced."
    return "This month has no invoice yet. It is issued within two hours of the month's end, in UTC."


def paper_context(invoice: Invoice) -> dict[str, object]:
    lengths = {"used": invoice.seconds, "free": invoice.free_seconds, "charged": invoice.charged_seconds}
    return {"invoice": invoice, "lengths": {name: _exactly(seconds) for name, seconds in lengths.items()}}


@require_safe
def invoice_page(request: MemberRequest, month: date) -> HttpResponse:
    month_or_404(request.workspace, month)
    if invoice := request.workspace.invoice_set.filter(month=month).first():
        return render(request, "billing/invoice.html", paper_context(invoice))
    messages.info(request, why_none(request.workspace))
    return redirect("usage-month", request.workspace.slug, month)


@roles(read=Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
def details(request: MemberRequest) -> HttpResponse:
    workspace = request.workspace
    buyer = Buyer.objects.filter(workspace=workspace).first() or Buyer(workspace=workspace, name=workspace.name)
    form = BuyerForm(request.POST or None, instance=buyer)
    if form.is_valid():
        save_buyer(buyer=form.instance, actor=request.user)
        messages.success(request, "The billing details are saved.")
        return redirect("usage", workspace.slug)
    return render(request, "billing/details.html", {"form": form})


def _exactly(length: Decimal) -> str:
    """Rounded minutes times the price could miss the total by a cent."""
    minutes, seconds = divmod(length, 60)
    return f"{minutes:,.0f} min" + (f" {seconds.normalize():f} s" if seconds else "")
