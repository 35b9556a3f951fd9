"""How django-allauth behaves here."""

import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context as current
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.contrib.sites.shortcuts import get_current_site
from django.core.mail import EmailMessage
from django.http import HttpRequest

from qaproject.common.encryption import cipher

logger = logging.getLogger(__name__)
mail_thread = ThreadPoolExecutor(1, "account-mail")


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.OPEN_SIGNUP

    def is_reauthentication_required(self, *, app: str, **more: Any) -> bool:
        """A link to single sign-on is a lasting way in, which a borrowed session must not add."""
        return app == "allauth.socialaccount" or super().is_reauthentication_required(app=app, **more)

    def get_reset_password_from_key_url(self, key: str) -> str:
        """On the public address, whatever Host the request named."""
        return settings.PUBLIC_URL + urlsplit(super().get_reset_password_from_key_url(key)).path

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Only some addresses are mailed, so a page that waited for the mail would tell which have an account."""
        site = {"request": current.request, "email": email, "current_site": get_current_site(current.request)}
        mail_thread.submit(_send, self.render_mail(template_prefix, email, site | context))


def _send(message: EmailMessage) -> None:
    try:
        message.send()
    except Exception as error:
        logger.error("The mail server did not take “%s”: %s", message.subject, type(error).__name__)


class TwoFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return cipher().decrypt(encrypted_text).decode()
