"""Advice may quote a call that was read for it, so it goes with that call."""

from collections.abc import Collection

from django.dispatch import receiver

from cohorts.calls.models import Call
from qaproject.workspaces.models import Workspace
from scoring.insights.models import SuggestedFix
from scoring.results.signals import calls_deleting


@receiver(calls_deleting)
def forget_advice(*, workspace: Workspace, calls: Collection[Call], **_: object) -> None:
    SuggestedFix.objects.filter(workspace=workspace, calls_read__overlap=[call.pk for call in calls]).delete()
