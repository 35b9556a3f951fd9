from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from qaproject.common.edit_forms import EditForm
from qaproject.workspaces.access import MemberRequest
from scoring.operations.retention.expiry import older_than, set_retention


class RetentionForm(EditForm, forms.Form):
    days = forms.IntegerField(
        label="Keep calls for (days)",
        required=False,
        min_value=1,
        max_value=10_000,
        help_text="Counted from the call's own time. Leave empty to keep calls for ever.",
    )
    confirmed_days = forms.IntegerField(required=False, widget=forms.HiddenInput)


def retention(request: MemberRequest) -> HttpResponse:
    workspace, doomed = request.workspace, 0
    form = RetentionForm(request.POST or None, initial={"days": workspace.retention_days})
    if form.is_valid():
        days = form.cleaned_data["days"]
        if days and days != form.cleaned_data["confirmed_days"]:
            doomed = older_than(workspace, days).count()
        if not doomed:
            set_retention(workspace=workspace, days=days, actor=request.user)
            messages.success(request, "Retention is saved.")
            return redirect("retention", workspace.slug)
    return render(request, "operations/retention/settings.html", {"form": form, "doomed": doomed})
