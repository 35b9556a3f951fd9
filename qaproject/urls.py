from django.urls import include, path

from qaproject.health import healthz
from qaproject.workspaces.admin_sites import operator_site

workspace_pages = [
    path("", include("qaproject.workspaces.pages.urls")),
    path("", include("scoring.pages.urls")),
]

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("", include("qaproject.workspaces.pages.account_urls")),
    path("operator/", operator_site.urls),
    path("qa/", include("scoring.api.urls")),
    path("qa/", include("billing.api")),
    path("qa/", include("qaproject.api_reference")),
    path("w/<slug:workspace>/", include(workspace_pages)),
]
