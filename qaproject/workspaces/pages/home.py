from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render

from qaproject.common import rate_limits
from qaproject.common.time_zones import zone_choices
from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.frame import Frame
from qaproject.workspaces.models import Workspace
from qaproject.workspaces.new_workspace import create_workspace

# Each workspace has a free allowance, which open sign-up must not multiply at will.
WORKSPACES_PER_DAY = 5


class WorkspaceForm(forms.ModelForm[Workspace]):
    time_zone = forms.ChoiceField(choices=zone_choices, help_text="Cohort dates and weekly maximums follow this zone.")

    class Meta:
        model = Workspace
        fields = ["name", "time_zone"]


def home(request: MemberRequest) -> HttpResponse:
    workspace = Frame(request).workspace
    return redirect(workspace) if workspace else render(request, "workspaces/no_workspace.html")


def create(request: MemberRequest) -> HttpResponse:
    user = request.user
    if not user.may_create_workspaces:
        raise PermissionDenied("Only an operator can create a workspace.")
    form = WorkspaceForm(request.POST or None, initial={"time_zone": request.COOKIES.get("tz", "UTC")})
    if form.is_valid():
        limit = 0 if user.is_superuser else WORKSPACES_PER_DAY
        if not rate_limits.spend(f"workspaces:{user.pk}", limit=limit, seconds=24 * 3600):
            return redirect(create_workspace(admin=user, **form.cleaned_data))
        form.add_error(None, f"You may create {WORKSPACES_PER_DAY} workspaces a day.")
    return render(request, "workspaces/create.html", {"form": form})
