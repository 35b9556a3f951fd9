from datetime import date

from django import forms
from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from billing.ledger import set_spend_limit
from billing.statement import statement_response
from billing.usage import in_detail, month_or_404, months_of, summary, usage_of
from qaproject.common.edit_forms import EditForm
from qaproject.workspaces.access import MemberRequest


class LimitForm(EditForm, forms.Form):
    limit = forms.DecimalField(
        label="Monthly spend limit ($)",
        required=False,
        min_value=0,
        max_digits=12,
        decimal_places=2,
        help_text="Leave empty for no limit. 0 allows the free minutes only.",
    )


def index(request: MemberRequest, month: date | None = None) -> HttpResponse:
    workspace = request.workspace
    usage, months = usage_of(workspace), months_of(workspace)
    form = LimitForm(request.POST or None, initial={"limit": usage.spend_limit})
    if form.is_valid():
        set_spend_limit(workspace=workspace, limit=form.cleaned_data["limit"], actor=request.user)
        messages.success(request, "The spend limit is saved. Run now on a cohort scores the calls it skipped.")
        return redirect("usage", workspace.slug)
    invoices = dict(workspace.invoice_set.values_list("month", "number"))
    context = {
        "usage": usage,
        "form": form,
        "months": [(summary(each), invoices.get(each.month)) for each in months],
        "shown": in_detail(month_or_404(workspace, month) if month else months[0]),
    }
    return render(request, "billing/usage.html", context)


def statement(request: MemberRequest, month: date) -> StreamingHttpResponse:
    return statement_response(month_or_404(request.workspace, month))
