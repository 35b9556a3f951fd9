"""Loading a result or a call to change it. One that has been deleted meanwhile is a 404."""

from uuid import UUID

from django.shortcuts import get_object_or_404

from cohorts.calls.models import Call
from cohorts.save import hold_cohorts
from scoring.models import Result


def find_result(workspace_id: UUID, result_id: UUID) -> Result:
    """In one statement with its call, so that a deletion cannot come between the two."""
    results = Result.objects.of(workspace_id).select_related("cohort__workspace", "evaluation", "call")
    return get_object_or_404(results.defer("call__words", "call__search"), pk=result_id)


def lock_result(result: Result) -> Result:
    """For a change to one result alone, which then takes no other lock of the order."""
    # Loaded afterwards: a statement that waited for a lock still joins the other rows as they were before.
    list(Result.objects.filter(pk=result.pk).locked().values_list("pk"))
    return find_result(result.workspace_id, result.pk)


def lock_call(call: Call) -> Call:
    """For a change to a call and then to its results. A deletion takes those the other way round, so it must wait."""
    hold_cohorts(call.workspace, changing=False)
    return get_object_or_404(Call.objects.select_for_update(no_key=True), pk=call.pk)
