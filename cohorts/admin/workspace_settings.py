"""The General tab of Settings. It lives with cohorts because their dates and weeks follow the workspace's zone."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from cohorts.models import Cohort
from cohorts.save import hold_cohorts, start_backfill
from qaproject.common.edit_forms import EditForm
from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Activity, Actor, Workspace
from qaproject.workspaces.pages.home import WorkspaceForm

FOLLOWS_ZONE = Q(start_date__isnull=False) | Q(end_date__isnull=False) | Q(weekly_max__isnull=False)
MASKED_ON_REQUEST = {
    "mask_birth_dates": "dates of birth",
    "mask_phones": "phone numbers",
    "mask_emails": "email addresses",
}


class SettingsForm(EditForm, WorkspaceForm):
    class Meta(WorkspaceForm.Meta):
        fields = [*WorkspaceForm.Meta.fields, *MASKED_ON_REQUEST]


@transaction.atomic
def save_settings(*, workspace: Workspace, changed: list[str], actor: Actor) -> None:
    hold_cohorts(workspace, changing=True)
    workspace.save(update_fields=changed)
    actions = {
        "name": f"Renamed the workspace to “{workspace}”",
        "time_zone": f"Set the time zone to {workspace.time_zone}",
    }
    for name, what in MASKED_ON_REQUEST.items():
        actions[name] = f"Turned {'on' if getattr(workspace, name) else 'off'} the masking of {what}"
    for name in changed:
        Activity.record(workspace=workspace, actor=actor, action=actions[name])
    if "time_zone" in changed:
        for cohort in Cohort.objects.filter(FOLLOWS_ZONE, workspace=workspace):
            start_backfill(cohort)


def general(request: MemberRequest) -> HttpResponse:
    # A copy, so that the frame does not show a name that was refused.
    form = SettingsForm(request.POST or None, instance=Workspace.objects.get(pk=request.workspace.pk))
    if form.is_valid():
        save_settings(workspace=form.instance, changed=form.changed_data, actor=request.user)
        messages.success(request, "Settings saved.")
        return redirect("workspace-settings", request.workspace.slug)
    return render(request, "workspaces/general.html", {"form": form})
