"""The OpenAPI schema, its browsable reference, and the answer for any other path under /qa/."""

from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView


@csrf_exempt
@login_not_required
def not_found(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"detail": "Not found. Paths have no trailing slash; /qa/docs lists them."}, status=404)


# Swagger UI sets styles inline.
allow_inline_styles = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})

urlpatterns = [
    path("schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs", allow_inline_styles(SpectacularSwaggerSplitView.as_view(url_name="schema")), name="api-reference"),
    re_path("", not_found),
]
