"""Alerts and their incidents as the pages and the API list them."""

from django.db.models import Exists, OuterRef, QuerySet

from qaproject.workspaces.models import Workspace
from scoring.notifications.alerts.models import Alert, Incident


def alerts_of(workspace: Workspace) -> QuerySet[Alert]:
    """Those that fire first, with what `state_of` reads."""
    firing = Exists(Incident.objects.filter(alert=OuterRef("pk"), resolved_at=None))
    return (
        Alert.objects.of(workspace)
        .annotate(firing=firing)
        .prefetch_related("destinations")
        .order_by("-firing", "-enabled", "name")
    )


def state_of(alert: Alert) -> str:
    if not alert.enabled:
        return "off"
    return "firing" if vars(alert)["firing"] else "waiting" if alert.undecided else "ok"


def incidents_of(workspace: Workspace) -> QuerySet[Incident]:
    living = Incident.objects.filter(workspace=workspace, alert__cohort__deleting=False)
    return living.select_related("alert").order_by("-id")
