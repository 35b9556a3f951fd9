"""The OpenAPI schema, its browsable reference, and the answer for any other path under /qa/."""

from functools import cache
from typing import Any

from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.request import Request
from rest_framework.response import Response


@cache
def _schema() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)


class SchemaView(SpectacularJSONAPIView):
    """The schema is the same for everyone, and slow to make."""

    @extend_schema(exclude=True)
    def get(self, request: Request) -> Response:
        return Response(_schema())


@csrf_exempt
@login_not_required
def not_found(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"detail": "Not found. Paths have no trailing slash; /qa/docs lists them."}, status=404)


# Swagger UI sets styles inline.
allow_inline_styles = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})

urlpatterns = [
    path("schema", SchemaView.as_view(), name="schema"),
    path("docs", allow_inline_styles(SpectacularSwaggerSplitView.as_view(url_name="schema")), name="api-reference"),
    re_path("", not_found),
]
