"""A form that is sent twice, by a double click or a reload, acts once and gets the same answer both times.

Django masks the CSRF token afresh for each page it renders, so two requests with the same fields came from one copy of
one form. The answer may show a secret. It is encrypted with a key made from those fields, which only the browser keeps.
"""

import base64
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from qaproject.common.models import Submission
from qaproject.common.turns import release_database

ANSWER_KEPT = timedelta(hours=1)
# As long as the CSRF cookie lasts unused. After that the form is refused anyway.
REMEMBERED = timedelta(seconds=settings.CSRF_COOKIE_AGE)
WAIT_SECONDS = 30
BEGIN = "INSERT INTO common_submission (id, sent_at, finished) VALUES (%s, %s, false) ON CONFLICT DO NOTHING"


@dataclass(frozen=True)
class SentForm:
    id: str
    cipher: Fernet

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        files = [(name, file.name, file.size) for name, chosen in request.FILES.lists() for file in chosen]
        content = json.dumps([request.get_full_path(), list(request.POST.lists()), files])
        name, key = (salted_hmac(f"submission {use}", content, algorithm="sha256").digest() for use in ("id", "key"))
        return cls(name.hex(), Fernet(base64.urlsafe_b64encode(key)))

    def begin(self) -> bool:
        """Whether this request is the one to act."""
        with connection.cursor() as cursor:
            cursor.execute(BEGIN, [self.id, timezone.now()])
            return bool(cursor.rowcount)

    def finish(self, request: HttpRequest, response: HttpResponse) -> None:
        # Signing in changes the session, and the second click may come before or after the browser has learnt of it.
        new_session = response.cookies.get(settings.SESSION_COOKIE_NAME)
        answer = {
            "sessions": [_session_of(request), *([new_session.value] if new_session else [])],
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": [(cookie.key, cookie.value, dict(cookie)) for cookie in response.cookies.values()],
            "content": response.content.decode("latin-1"),
        }
        sealed = self.cipher.encrypt(json.dumps(answer).encode())
        Submission.objects.filter(pk=self.id).update(finished=True, answer=sealed)

    def repeat(self, request: HttpRequest, first: Submission) -> HttpResponse | None:
        """Only within the session that got it, so that Back shows nothing to whoever sits down after a sign-out."""
        if first.answer is None or first.sent_at < timezone.now() - ANSWER_KEPT:
            return None
        answer = json.loads(self.cipher.decrypt(bytes(first.answer)))
        if _session_of(request) not in answer["sessions"]:
            return None
        location, parts = answer["headers"].get("Location"), {name: answer[name] for name in ("status", "headers")}
        response = HttpResponseRedirect(location, **parts) if location else HttpResponse(**parts)
        response.content = answer["content"].encode("latin-1")
        for name, value, attributes in answer["cookies"]:
            response.cookies[name] = value
            response.cookies[name].update(attributes)
        return response


def is_form_post(request: HttpRequest, view: Callable[..., Any]) -> bool:
    """Whether a page's form was submitted. An htmx button inside it, such as Test, is meant to be pressed again."""
    # The API and the webhooks are exempt from CSRF checks, and read their bodies themselves.
    if request.method != "POST" or getattr(view, "csrf_exempt", False) or "HX-Request" in request.headers:
        return False
    return "csrfmiddlewaretoken" in request.POST


class SubmissionMiddleware(MiddlewareMixin):
    """Stands outside the session's middleware, so that an answer is kept with all its cookies."""

    def process_view(self, request: Any, view: Callable[..., Any], args: Any, kwargs: Any) -> HttpResponse | None:
        if not is_form_post(request, view):
            return None
        form, deadline = SentForm.of(request), time.monotonic() + WAIT_SECONDS
        while not form.begin():
            first = Submission.objects.filter(pk=form.id).first()
            if first and (first.finished or time.monotonic() >= deadline):
                return form.repeat(request, first) or render(request, "409.html", {"first": first}, status=409)
            release_database()
            time.sleep(0.05)
        request.sent_form = form
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if form := getattr(request, "sent_form", None):
            # A refusal or a download may be asked for again, and a stranger cannot fill the table with pages.
            succeeded = response.status_code < 400 and not response.streaming
            if succeeded and (response.has_header("Location") or request.user.is_authenticated):
                form.finish(request, response)
            else:
                Submission.objects.filter(pk=form.id).delete()
        return response


def forget_old() -> None:
    Submission.objects.filter(sent_at__lt=timezone.now() - ANSWER_KEPT, answer__isnull=False).update(answer=None)
    Submission.objects.filter(sent_at__lt=timezone.now() - REMEMBERED).delete()


def _session_of(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
