"""Signing in through the operator's OpenID Connect provider.

A person is known by the provider's `sub`. An address that the provider states never opens an account that exists.
"""

import logging
from typing import Any
from urllib.parse import urlsplit

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import Resolver404, resolve

from qaproject.workspaces import invitations
from qaproject.workspaces.models import Invitation, digest

logger = logging.getLogger(__name__)
PROVIDER_ID = "sso"


class SignOnAdapter(DefaultSocialAccountAdapter):
    def list_apps(self, request: HttpRequest, provider: str | None = None, client_id: str | None = None) -> list[Any]:
        if not settings.OIDC_ISSUER or provider not in (None, "openid_connect", PROVIDER_ID):
            return []
        app = SocialApp(
            provider="openid_connect",
            provider_id=PROVIDER_ID,
            name=settings.OIDC_NAME,
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings={"server_url": settings.OIDC_ISSUER, "oauth_pkce_enabled": True, "scope": ["openid", "email"]},
        )
        return [app]

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: Any) -> Any:
        claims = sociallogin.account.extra_data.get("id_token", {})
        if str(claims.get("sub")) != sociallogin.account.uid:
            raise PermissionDenied("The provider sent no ID token for this user.")
        # A `sub` is unique only within its issuer, so a new provider must not inherit the old one's links.
        sociallogin.account.uid = digest(f"{claims['iss']} {claims['sub']}")
        return super().populate_user(request, sociallogin, data)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing or sociallogin.state.get("process") == "connect":
            return
        try:
            _open_account(request, sociallogin)
        except ValidationError:
            raise ImmediateHttpResponse(render(request, "socialaccount/not_linked.html", status=403)) from None

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return False

    def on_authentication_error(self, request: HttpRequest, provider: Any, **details: Any) -> None:
        cancelled = details.get("error") == "cancelled"
        raise ImmediateHttpResponse(failure(request, details.get("exception"), cancelled=cancelled))


def failure(request: HttpRequest, error: Exception | None, *, cancelled: bool = False) -> HttpResponse:
    if error:
        logger.error("Single sign-on failed: %s: %.300s", type(error).__name__, error)
    context = {"cancelled": cancelled, "logged": bool(error)}
    return render(request, "socialaccount/failed.html", context, status=502 if error else 401)


@transaction.atomic
def _open_account(request: HttpRequest, sociallogin: SocialLogin) -> None:
    """For whoever came by an invitation's link, or with open sign-up by a verified address that nobody holds."""
    verified = [each.email.lower() for each in sociallogin.email_addresses if each.verified]
    if invitation := _invitation_at(sociallogin.state.get("next", "")):
        user = invitations.accept_with_new_account(invitation=invitation, password=None)
        sociallogin.state["next"] = invitation.workspace.get_absolute_url()
    elif settings.OPEN_SIGNUP and verified:
        user = invitations.open_account(email=verified[0], password=None)
    else:
        raise ValidationError("Joining is by invitation.")
    sociallogin.connect(request, user)


def _invitation_at(url: str) -> Invitation | None:
    try:
        page = resolve(urlsplit(url).path)
    except Resolver404:
        return None
    return invitations.open_invitations(page.kwargs["token"]).first() if page.url_name == "invitation" else None
