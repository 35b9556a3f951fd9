from django.urls import include, path

from qaproject.health import healthz

workspace_pages = [
    path("", include("qaproject.workspaces.pages.urls")),
    path("", include("scoring.pages.urls")),
]

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("accounts/", include("allauth.urls")),
    path("qa/", include("scoring.api.urls")),
    path("w/<slug:workspace>/", include(workspace_pages)),
]
