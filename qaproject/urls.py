from django.urls import URLPattern, URLResolver, include, path

from billing import urls as billing
from cohorts.admin import workspace_settings
from qaproject.health import healthz, server_error
from qaproject.workspaces.admin_sites import operator_site, workspace_site
from scoring.accuracy import urls as accuracy
from scoring.insights import urls as insights
from scoring.insights.reports import urls as reports
from scoring.intake import urls as intake
from scoring.notifications import urls as notifications
from scoring.operations import urls as operations
from scoring.pipeline import urls as pipeline
from scoring.review import urls as review

workspace_pages: list[URLPattern | URLResolver] = [
    path("settings/", workspace_settings.general, name="workspace-settings"),
    path("", include("qaproject.workspaces.pages.urls")),
    *(
        path("", include(room.pages))
        for room in (review, insights, reports, accuracy, intake, notifications, pipeline, operations, billing)
    ),
]

handler500 = server_error
urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("", include("qaproject.workspaces.pages.account_urls")),
    path("admin/", workspace_site.urls),
    path("operator/", operator_site.urls),
    *intake.public,
    *operations.public,
    *reports.public,
    *(path("qa/", include(room.api)) for room in (intake, review, insights, reports, accuracy, notifications, billing)),
    path("qa/", include("qaproject.api_reference")),
    path("w/<slug:workspace>/", include(workspace_pages)),
]
