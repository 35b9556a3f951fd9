"""Deleting the calls that are older than their workspace keeps."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from cohorts.calls.models import Call
from qaproject.celery import wake
from qaproject.common.faults import contained
from qaproject.workspaces.models import Activity, Actor, Workspace
from scoring.intake.connections.erasure import expire_arrivals
from scoring.intake.uploads.erasure import expire_rejected_rows
from scoring.results.deletion import delete_calls

CHUNK = 200


def older_than(workspace: Workspace, days: int) -> QuerySet[Call]:
    return Call.objects.filter(workspace=workspace, started_at__lt=timezone.now() - timedelta(days=days))


@transaction.atomic
def set_retention(*, workspace: Workspace, days: int | None, actor: Actor) -> None:
    workspace.retention_days = days
    workspace.save(update_fields=["retention_days"])
    period = f"{days} day{pluralize(days)}" if days else "ever"
    Activity.record(workspace=workspace, actor=actor, action=f"Set calls to be kept for {period}")
    wake("scoring.operations.tasks.apply_retention")


def expire_some() -> bool:
    """One chunk for each workspace. Returns whether there was any."""
    found = False
    for workspace in Workspace.objects.all().exclude(retention_days=None):
        with contained("Retention", workspace):
            expire_arrivals(workspace)
            expire_rejected_rows(workspace)
            expired = older_than(workspace, workspace.retention_days or 0).order_by("started_at")
            if ids := list(expired.values_list("pk", flat=True)[:CHUNK]):
                delete_calls(workspace=workspace, call_ids=ids)
                found = True
    return found
