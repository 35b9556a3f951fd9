from django.urls import URLPattern, URLResolver, include, path

from billing import urls as billing
from cohorts.admin import workspace_settings
from qaproject.health import healthz
from qaproject.workspaces.admin_sites import operator_site, workspace_site
from scoring.alerts import urls as alerts
from scoring.audits import urls as audits
from scoring.comparison import urls as comparison
from scoring.connections import urls as connections
from scoring.deliveries import urls as deliveries
from scoring.exports import urls as exports
from scoring.operations import urls as operations
from scoring.own_judge import urls as own_judge
from scoring.retention import urls as retention
from scoring.uploads import urls as uploads

workspace_pages: list[URLPattern | URLResolver] = [
    path("settings/", workspace_settings.general, name="workspace-settings"),
    path("drafts/", include("scoring.pages.draft_urls")),
    path("", include("qaproject.workspaces.pages.urls")),
    path("", include("scoring.pages.urls")),
    *alerts.pages,
    *audits.pages,
    *billing.pages,
    *comparison.pages,
    *connections.pages,
    *deliveries.pages,
    *exports.pages,
    *own_judge.pages,
    *retention.pages,
    *uploads.pages,
]

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("", include("qaproject.workspaces.pages.account_urls")),
    path("admin/", workspace_site.urls),
    path("operator/", operator_site.urls),
    *connections.public,
    *operations.public,
    path("qa/", include("scoring.api.urls")),
    *(path("qa/", include(feature.api)) for feature in (alerts, audits, billing, comparison, deliveries, exports)),
    path("qa/", include("qaproject.api_reference")),
    path("w/<slug:workspace>/", include(workspace_pages)),
]
