"""Removing stored deliveries when their call is deleted, or would have expired."""

from collections.abc import Collection

from django.dispatch import receiver

from cohorts.calls.models import Call
from qaproject.workspaces.models import Workspace
from scoring.intake.connections.models import Arrival
from scoring.intake.deleted_calls import call_key, kept_since
from scoring.results.signals import calls_deleting


@receiver(calls_deleting)
def erase_arrivals(*, workspace: Workspace, calls: Collection[Call], **_: object) -> None:
    keys = [call_key(call.external_id) for call in calls]
    Arrival.objects.filter(workspace=workspace, call_keys__overlap=keys).delete()


def expire_arrivals(workspace: Workspace) -> None:
    if cutoff := kept_since(workspace):
        Arrival.objects.filter(workspace=workspace, received_at__lt=cutoff).delete()
