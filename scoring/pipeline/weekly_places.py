"""A scored call keeps its place in a weekly maximum after it is deleted, as its charge remains."""

from collections.abc import Collection

from django.dispatch import receiver

from cohorts.calls.models import Call
from qaproject.workspaces.models import Workspace
from scoring.models import DeletedResult, Result
from scoring.results.signals import calls_deleting


@receiver(calls_deleting)
def keep_places(*, workspace: Workspace, calls: Collection[Call], **_: object) -> None:
    charged = Result.objects.scored().filter(call__in=calls, cohort__weekly_max__isnull=False)
    DeletedResult.objects.bulk_create(
        DeletedResult(workspace=workspace, cohort_id=cohort_id, call_time=call_time)
        for cohort_id, call_time in charged.values_list("cohort", "call_time")
    )
