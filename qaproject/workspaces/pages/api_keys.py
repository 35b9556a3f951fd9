from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.api_keys import create_key, revoke_key
from qaproject.workspaces.models import ApiKey, Role


class KeyForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"placeholder": "What will use it"}))
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.VIEWER)


@roles(read=Role.ADMIN)
def index(request: MemberRequest) -> HttpResponse:
    form, token = KeyForm(request.POST or None), None
    if form.is_valid():
        # Shown in this reply and nowhere else: a redirect would have to keep the token in the session.
        token = create_key(workspace=request.workspace, actor=request.user, **form.cleaned_data)
        form = KeyForm()
    keys = request.workspace.apikey_set.order_by(F("revoked_at").desc(nulls_first=True), "-created_at")
    context = {"form": form, "token": token, "keys": keys, "public_url": settings.PUBLIC_URL}
    return render(request, "workspaces/api_keys.html", context)


@require_POST
def revoke(request: MemberRequest, key_id: UUID) -> HttpResponse:
    key = get_object_or_404(ApiKey, workspace=request.workspace, pk=key_id)
    revoke_key(key=key, actor=request.user)
    messages.success(request, f"{key} is revoked.")
    return redirect("api-keys", request.workspace.slug)
