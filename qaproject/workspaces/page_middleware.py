"""What a browser needs of every page: times in the viewer's zone, and htmx replies that are not mistaken for pages."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import patch_cache_control, patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from qaproject.common.time_zones import zone_names
from qaproject.workspaces.access import MemberRequest


class PageMiddleware(MiddlewareMixin):
    def process_view(self, request: MemberRequest, view: Callable[..., HttpResponse], args: Any, kwargs: Any) -> None:
        # The API and the webhooks need no session, and speak UTC.
        if not getattr(view, "login_required", True):
            return
        if (zone := request.COOKIES.get("tz", "")) in zone_names():
            timezone.activate(zone)
        elif hasattr(request, "workspace"):
            timezone.activate(request.workspace.zone)

    def process_response(self, request: MemberRequest, response: HttpResponse) -> HttpResponse:
        timezone.deactivate()
        if hasattr(request, "workspace"):
            patch_vary_headers(response, ["HX-Request"])
            # Transcripts stay out of the browser's cache, and Back shows the current verdicts.
            patch_cache_control(response, no_store=True)
        if request.htmx and response.get("Location", "").startswith(sign_in := reverse("account_login")):
            back = urlencode({"next": request.htmx.current_url_abs_path or "/"})
            return HttpResponseClientRedirect(f"{sign_in}?{back}")
        return response
