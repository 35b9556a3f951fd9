"""Drawing the next call to label, at random within the judge's verdict."""

from datetime import timedelta
from random import SystemRandom

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.common import locks
from qaproject.workspaces.models import Actor
from scoring.accuracy.audits.models import Audit
from scoring.models import Result, with_verdict
from scoring.results.facets import Facet
from scoring.results.models import Visit
from scoring.results.random_order import from_random_place
from scoring.results.rollups import totals
from scoring.statistics.audit_design import draws_from_failed

NOTHING_LEFT = "No call is left to draw: every call with a verdict has been drawn, or none has one yet."
# For this long, a reviewer may recall what the judge said on a sheet.
REMEMBERED_FOR = timedelta(days=14)
random = SystemRandom()


@transaction.atomic
def draw(*, cohort: Cohort, reviewer: Actor, resume: bool = False) -> Audit | None:
    """With `resume`, a reviewer gets their open call again, so that reloading cannot pass over a hard one."""
    locks.hold(f"audit:{cohort.pk}")
    if resume and (unfinished := open_audit(cohort, reviewer)):
        return unfinished
    passed, failed = totals(cohort, [Facet.JUDGE_STANDING]).verdicts(cohort.pass_threshold, Facet.JUDGE_STANDING)
    if not (calls := float(passed.weight + failed.weight)):
        return None
    wanted = draws_from_failed(float(failed.weight) / calls, random)
    for from_failed in (wanted, not wanted):
        stratum = failed if from_failed else passed
        if stratum.calls and (result := _undrawn_result(cohort, failed=from_failed)):
            visits = Visit.objects.filter(result=result, reviewer=str(reviewer))
            return Audit.objects.create(
                workspace_id=cohort.workspace_id,
                cohort=cohort,
                result=result,
                reviewer=str(reviewer),
                drawn_from_failed=from_failed,
                drawn_threshold=cohort.pass_threshold,
                drawn_rubric_version=cohort.rubric_version,
                stratum_share=stratum.calls / result.chance / calls,
                cohort_calls=calls,
                read_before=visits.filter(opened_at__gte=timezone.now() - REMEMBERED_FOR).exists(),
            )
    return None


def open_audit(cohort: Cohort, reviewer: Actor) -> Audit | None:
    return cohort.audits.filter(reviewer=str(reviewer), labelled_at=None).order_by("pk").first()


def _undrawn_result(cohort: Cohort, *, failed: bool) -> Result | None:
    verdict = with_verdict(not failed, cohort.pass_threshold, "judge_standing")
    # With `audit=None` the planner expects one row, and sorts the whole cohort to find it.
    drawn = Exists(Audit.objects.filter(result=OuterRef("pk")))
    undrawn = Result.objects.scored().filter(verdict, ~drawn, cohort=cohort)
    # The lock keeps retention from deleting the result before the audit is stored.
    undrawn = undrawn.select_for_update(of=["self"], no_key=True)
    return next(iter(from_random_place(undrawn, 1, random)), None)
