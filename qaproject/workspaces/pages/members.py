from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from qaproject.common.edit_forms import CONFLICT, EditForm
from qaproject.workspaces import invitations, members
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Invitation, Membership, Role

NO_MAIL = (
    "This service has no mail server, so nothing was sent. "
    "Ask the operator for the link: it is under Invitations on the operator site."
)


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.REVIEWER)


class RoleChangeForm(EditForm, RoleForm):
    pass


class InvitationForm(RoleForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"placeholder": "name@example.com"}))


def index(request: MemberRequest) -> HttpResponse:
    form, link = InvitationForm(request.POST or None), None
    if form.is_valid():
        try:
            link = invitations.invite(workspace=request.workspace, actor=request.user, **form.cleaned_data)
        except ValidationError as error:
            form.add_error("email", error)
    if link and not invitations.may_see_links(request.user):
        if settings.EMAIL_HOST:
            messages.success(request, f"Invitation sent to {form.cleaned_data['email']}.")
        else:
            messages.warning(request, NO_MAIL)
        return redirect("members", request.workspace.slug)
    listed = request.workspace.membership_set.select_related("user").order_by("user__email")
    context = {
        "form": InvitationForm() if link else form,
        "link": link,
        "invited": link and form.cleaned_data["email"],
        "members": [(each, RoleChangeForm(initial={"role": each.role})) for each in listed],
        "invitations": request.workspace.invitation_set.order_by("email"),
        "roles": Role.choices,
        "role_help": members.ROLE_HELP,
    }
    return render(request, "workspaces/members.html", context)


@require_POST
def change_role(request: MemberRequest, membership_id: UUID) -> HttpResponse:
    membership = get_object_or_404(Membership, workspace=request.workspace, pk=membership_id)
    form = RoleChangeForm(request.POST, initial={"role": membership.role})
    try:
        if not form.is_valid():
            raise ValidationError(CONFLICT if form.is_stale() else "Choose a role.")
        role = form.cleaned_data["role"]
        withdrawn = members.change_role(membership=membership, role=role, actor=request.user)
        messages.success(request, f"{membership.user} now has the {role} role.")
        _report_withdrawn(request, withdrawn)
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect("members", request.workspace.slug)


@require_POST
def remove(request: MemberRequest, membership_id: UUID) -> HttpResponse:
    return _remove(request, get_object_or_404(Membership, workspace=request.workspace, pk=membership_id))


@roles(write=Role.VIEWER)
@require_POST
def leave(request: MemberRequest) -> HttpResponse:
    return _remove(request, request.membership)


def _remove(request: MemberRequest, membership: Membership) -> HttpResponse:
    try:
        withdrawn = members.remove_member(membership=membership, actor=request.user)
    except ValidationError as error:
        messages.error(request, error.messages[0])
    else:
        messages.success(request, f"{membership.user} is no longer a member of {request.workspace}.")
        _report_withdrawn(request, withdrawn)
        if membership == request.membership:
            return redirect("home")
    return redirect("members", request.workspace.slug)


def _report_withdrawn(request: MemberRequest, addresses: list[str]) -> None:
    if addresses:
        messages.warning(request, members.withdrawal_warning(addresses))


@require_POST
def withdraw(request: MemberRequest, invitation_id: UUID) -> HttpResponse:
    invitation = get_object_or_404(Invitation, workspace=request.workspace, pk=invitation_id)
    invitations.withdraw(invitation=invitation, actor=request.user)
    messages.success(request, f"The link for {invitation} no longer works.")
    return redirect("members", request.workspace.slug)
