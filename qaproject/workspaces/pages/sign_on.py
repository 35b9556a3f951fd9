"""Leaving for the sign-on provider and coming back. allauth's views load an HTTP client, so they load when used."""

from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from qaproject.workspaces.single_sign_on import failure


def _views() -> Any:
    if not settings.OIDC_ISSUER:
        raise Http404
    return import_module("allauth.socialaccount.providers.openid_connect.views")


@login_not_required
@never_cache
@require_POST
def leave(request: HttpRequest, provider_id: str) -> HttpResponse:
    """With a page and not a redirect: the content security policy lets no form lead to another site."""
    try:
        answer = _views().login(request, provider_id)
    except (OSError, KeyError, TypeError) as error:  # The provider is down, or has no configuration at its address.
        return failure(request, error)
    if not (url := answer.get("Location")):
        return answer
    page = render(request, "socialaccount/leaving.html", {"url": url})
    page["Refresh"] = f"0; url={url}"
    return page


@login_not_required
@never_cache
def come_back(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        return _views().callback(request, provider_id)
    except OSError as error:
        return failure(request, error)
