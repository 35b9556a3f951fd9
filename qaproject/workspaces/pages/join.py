"""The page behind an invitation's link."""

from allauth.account.utils import perform_login
from django import forms
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from qaproject.workspaces import invitations
from qaproject.workspaces.access import MemberRequest


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        label="Choose a password",
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password", "autofocus": True}),
        help_text="At least 10 characters, and not a common one.",
    )


@login_not_required
@never_cache
def join(request: MemberRequest, token: str) -> HttpResponse:
    invitation = invitations.open_invitations(token).select_related("workspace", "invited_by").first()
    if invitation is None:
        return render(request, "workspaces/invitation_gone.html", status=404)
    is_invitee = request.user.is_authenticated and request.user.email == invitation.email
    is_newcomer = not request.user.is_authenticated and not invitations.has_account(invitation.email)
    form = NewPasswordForm(request.POST if request.method == "POST" else None) if is_newcomer else None
    failure = None
    try:
        if is_invitee and request.method == "POST":
            invitations.accept(invitation=invitation, user=request.user)
            return redirect(invitation.workspace)
        if form and form.is_valid():
            user = invitations.accept_with_new_account(invitation=invitation, password=form.cleaned_data["password"])
            return perform_login(request, user, redirect_url=invitation.workspace.get_absolute_url())
    except ValidationError as error:
        failure = error.messages[0]
    context = {"invitation": invitation, "is_invitee": is_invitee, "form": form, "failure": failure}
    return render(request, "workspaces/join.html", context)
