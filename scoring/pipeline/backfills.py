"""Walking a cohort through the calls that were there before it, a chunk at a time."""

from django.db import transaction
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

from cohorts.calls.models import Call
from cohorts.eligibility import CallFacts, week_of
from cohorts.models import Backfill, Cohort
from cohorts.save import hold_cohorts
from qaproject.celery import wake
from scoring.pipeline.admission import Admission

CHUNK = 1000


@transaction.atomic
def advance(cohort: Cohort) -> None:
    """Checks the next chunk of calls, if a backfill is under way."""
    hold_cohorts(cohort.workspace, changing=False)
    current = Cohort.objects.select_for_update(no_key=True).filter(pk=cohort.pk).first()
    backfill = Backfill.objects.select_for_update().filter(cohort=cohort).first()
    if current is None or backfill is None:
        return
    calls = Call.objects.filter(workspace=cohort.workspace_id).order_by("-started_at", "-id")
    admission, zone, weeks = Admission([current], arriving=False), cohort.workspace.zone, set()
    if backfill.reached_time:
        reached = [backfill.reached_time, backfill.reached_call]
        calls = calls.filter(RawSQL("(started_at, id) < (%s, %s)", reached, output_field=BooleanField()))
        weeks.add(week_of(backfill.reached_time, zone))
    chunk = CallFacts.load(calls[:CHUNK])
    admission.admit(chunk)
    weeks |= {week_of(call.started_at, zone) for call in chunk}
    if len(chunk) < CHUNK:
        backfill.delete()
        wake("scoring.accuracy.tasks.reweigh_samples")
    else:
        # The oldest week may have calls still to come, and its lowest draws could be among them.
        weeks.remove(min(weeks))
        backfill.reached_time, backfill.reached_call = chunk[-1].started_at, chunk[-1].id
        backfill.remaining = max(1, backfill.remaining - CHUNK)
        backfill.save()
    admission.fill_weeks(weeks)


def advance_all() -> bool:
    """One chunk for each cohort, so that they take turns. Returns whether there was any."""
    cohorts = list(Cohort.objects.filter(backfill__isnull=False).select_related("workspace"))
    for cohort in cohorts:
        advance(cohort)
    return bool(cohorts)


def unchecked_calls(cohort: Cohort) -> int:
    return Backfill.objects.filter(cohort=cohort).values_list("remaining", flat=True).first() or 0
