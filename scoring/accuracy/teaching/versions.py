"""Putting what was taught to use as a new version of the judge, and taking it back."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec
from cohorts.save import hold_cohorts
from qaproject.celery import wake
from qaproject.common import locks
from qaproject.workspaces.models import Activity, Actor
from scoring.accuracy.replays.start import replay_teaching
from scoring.accuracy.teaching.examples import Example
from scoring.judge.taught import Taught
from scoring.models import Result
from scoring.pipeline.judges import judge_for
from scoring.pipeline.models import Rescoring
from scoring.pipeline.taught.current import standing_teachings, taught_now
from scoring.pipeline.taught.models import TaughtCall, Teaching
from scoring.results.periods import ALL_HISTORY


def hold_teaching(cohort: Cohort) -> None:
    """Until the transaction ends, no call is deleted, and neither the rubric nor what was taught changes."""
    hold_cohorts(cohort.workspace, changing=False)
    locks.hold(f"teaching:{cohort.pk}")
    cohort.rubric_version = Cohort.with_deleting.values_list("rubric_version", flat=True).get(pk=cohort.pk)
    vars(cohort).pop("rubric", None)


def adopt(*, cohort: Cohort, taught: Taught, changes: Mapping[str, str], author: str) -> Teaching:
    """Call it under `hold_teaching`. The replay on the audit's labels follows in the background."""
    number = cohort.teachings.aggregate(last=Max("number", default=0))["last"] + 1
    teaching = Teaching.objects.create(
        workspace_id=cohort.workspace_id,
        cohort=cohort,
        number=number,
        previous=standing_teachings(cohort.pk).first(),
        content=taught.model_dump(mode="json"),
        changes=dict(changes),
        author=author,
    )
    Activity.objects.create(workspace=cohort.workspace, actor=author, action=f"Adopted teaching {number} of “{cohort}”")
    _rescore_recent(cohort)
    # With no labels, or no replay left this hour, it stays unproven until someone asks again.
    with suppress(ValidationError):
        replay_teaching(teaching)
    return teaching


@transaction.atomic
def undo(*, teaching: Teaching, actor: Actor) -> None:
    """The judge has its earlier version again. Asked twice, it undoes no more."""
    cohort = teaching.cohort
    hold_teaching(cohort)
    teaching.refresh_from_db(fields=["undone_at", "undone_by"])
    if teaching.undone_at:
        return
    if (latest := standing_teachings(cohort.pk)[0]) != teaching:
        raise ValidationError(f"Teaching {latest.number} builds on this one. Undo that first.")
    teaching.undone_at, teaching.undone_by = timezone.now(), str(actor)
    teaching.save(update_fields=["undone_at", "undone_by"])
    Activity.record(workspace=cohort.workspace, actor=actor, action=f"Undid teaching {teaching.number} of “{cohort}”")
    _rescore_recent(cohort)


@transaction.atomic
def forget(*, cohort: Cohort, criterion: CriterionSpec, actor: Actor) -> None:
    """One criterion is judged as if it had never been taught. Its corrections stay."""
    hold_teaching(cohort)
    taught = taught_now(cohort.pk)
    if (part := taught.of(criterion)).learning or part.lessons:
        untaught = taught.changed(criterion, learning=None, lessons=())
        adopt(cohort=cohort, taught=untaught, changes={criterion.key: "forgot what was taught"}, author=str(actor))


def note_taught(
    cohort: Cohort, criterion: CriterionSpec, examples: Collection[Example], *, distilled: bool = False
) -> None:
    """Call it under `hold_teaching`."""
    present = set(Result.objects.filter(pk__in=[each.result_id for each in examples]).values_list("pk", flat=True))
    rows = [
        TaughtCall(
            workspace_id=cohort.workspace_id,
            cohort=cohort,
            result_id=each.result_id,
            key=criterion.key,
            distilled=each.digest_under(criterion) if distilled else "",
        )
        for each in examples
        if each.result_id in present
    ]
    if distilled:
        TaughtCall.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["result", "key"], update_fields=["distilled"]
        )
    else:
        TaughtCall.objects.bulk_create(rows, ignore_conflicts=True)


def _rescore_recent(cohort: Cohort) -> None:
    """As after a change of the rubric, but only offline: an LLM's requests are spent when an admin says so."""
    if cohort.enabled and cohort.rescore_window_days and judge_for(cohort, cohort.rubric).server is None:
        since = timezone.now() - timedelta(days=cohort.rescore_window_days)
        Rescoring.objects.create(workspace=cohort.workspace, cohort=cohort, start=since, end=ALL_HISTORY.end)
        wake("scoring.pipeline.tasks.queue_rescoring")
