"""What became of a call in each cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from cohorts.calls.models import Call
from cohorts.eligibility import CallFacts, Eligibility, SkipReason
from cohorts.models import Cohort
from qaproject.workspaces.models import Workspace
from scoring.models import Result, Skip


@dataclass(frozen=True)
class Outcome:
    """With neither a result nor a reason, the call matches and a backfill has yet to reach it."""

    cohort: Cohort
    result: Result | None
    skipped: SkipReason | None


def outcomes_of(workspace: Workspace, calls: Sequence[Call]) -> dict[UUID, list[Outcome]]:
    ids = [call.pk for call in calls]
    skips = {(skip.call_id, skip.cohort_id): skip.reason for skip in Skip.objects.filter(call__in=ids)}
    found = Result.objects.filter(call__in=ids).select_related("evaluation").defer("evaluation__replies")
    results = {(result.call_id, result.cohort_id): result for result in found}
    outcomes: dict[UUID, list[Outcome]] = {call_id: [] for call_id in ids}
    for cohort in workspace.cohort_set.order_by("name"):
        eligibility = Eligibility(cohort)
        for call in calls:
            if result := results.get((call.pk, cohort.pk)):
                result.cohort, reason = cohort, None
            elif stored := skips.get((call.pk, cohort.pk)):
                reason = SkipReason(stored)
            else:
                reason = eligibility.skip_reason(CallFacts.of(call))
            outcomes[call.pk].append(Outcome(cohort, result, reason))
    return outcomes
