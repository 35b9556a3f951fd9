from django.urls import include, path

from qaproject.health import healthz

workspace_pages = [
    path("", include("scoring.pages.urls")),
]

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("qa/", include("scoring.api.urls")),
    path("w/<slug:workspace>/", include(workspace_pages)),
]
