from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST

from scoring.operations.prometheus import exposition
from scoring.operations.status import service_status


def status(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("This page is for the operators of the service.")
    return render(request, "operations/status.html", {"status": service_status()})


@login_not_required
def metrics(request: HttpRequest) -> HttpResponse:
    """For a signed-in operator, or a scraper with CALLQA_METRICS_TOKEN."""
    sent = request.headers.get("Authorization", "")
    has_token = settings.METRICS_TOKEN and constant_time_compare(sent, f"Bearer {settings.METRICS_TOKEN}")
    if not (has_token or request.user.is_superuser):
        refusal = "Send CALLQA_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(refusal, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(exposition(service_status()), CONTENT_TYPE_LATEST)
