from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from billing.usage import usage_of
from qaproject.workspaces.access import MemberRequest, memberships_of, roles
from qaproject.workspaces.models import Role, Workspace
from scoring.operations.workspaces.deletion import delete_workspace
from scoring.operations.workspaces.summaries import summaries
from scoring.results.periods import ALL_HISTORY, Period
from scoring.review.period_picker import viewer_zone

PERIODS = {"7": "Last 7 days", "30": "Last 30 days", "all": "All time"}


class DeletionForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autofocus": True}))

    def __init__(self, data: Any, workspace: Workspace) -> None:
        super().__init__(data, label_suffix="")
        self.workspace, self.fields["name"].label = workspace, f"Type “{workspace}” to confirm"

    def clean_name(self) -> str:
        # A page shows a run of spaces as one.
        if self.cleaned_data["name"].split() != self.workspace.name.split():
            raise forms.ValidationError("That is not the name of this workspace, so nothing was deleted.")
        return self.workspace.name


@never_cache
@require_safe
def index(request: MemberRequest) -> HttpResponse:
    days = request.GET["days"] if request.GET.get("days") in PERIODS else "30"
    today = timezone.localdate()
    period = ALL_HISTORY if days == "all" else Period.of_days(today - timedelta(int(days) - 1), today, viewer_zone())
    found = summaries(list(memberships_of(request).order_by(Lower("workspace__name"), "pk")), period)
    context = {"summaries": found, "spend": sum(each.spend for each in found), "periods": PERIODS, "days": days}
    return render(request, "operations/workspaces/index.html", context)


@roles(read=Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: MemberRequest) -> HttpResponse:
    workspace = request.workspace
    form = DeletionForm(request.POST if request.method == "POST" else None, workspace)
    if form.is_valid():
        delete_workspace(workspace=workspace, actor=request.user)
        messages.success(request, f"Deleted “{workspace}”. What it held is being erased in the background.")
        return redirect("workspaces")
    context = {
        "form": form,
        "summary": summaries([request.membership], ALL_HISTORY)[0],
        "members": workspace.membership_set.count(),
        "usage": usage_of(workspace),
    }
    return render(request, "operations/workspaces/delete.html", context)
