"""Teaching in the background. The offline judge learns at once; an LLM proposes lessons, a criterion at a time."""

from collections.abc import Sequence
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef

from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec
from qaproject.celery import wake
from qaproject.common import leases
from qaproject.workspaces.models import Actor
from scoring.accuracy.teaching.examples import teachable
from scoring.accuracy.teaching.lessons import distil, store_proposals
from scoring.accuracy.teaching.models import Run
from scoring.accuracy.teaching.offline import adopt_fits, fit_all
from scoring.accuracy.teaching.versions import hold_teaching
from scoring.judge.embedding import ModelUnavailable
from scoring.pipeline.llm.failures import JudgeFailure
from scoring.pipeline.outside_queue import setback_of
from scoring.pipeline.servers import LlmServer, server_for

NOTHING_TO_TEACH = "There is nothing to teach: rules decide every criterion of this cohort."


def criterion_to_teach(cohort: Cohort, name_or_key: str) -> CriterionSpec:
    if (criterion := cohort.rubric.criterion(name_or_key)) is None:
        raise ValidationError({"criteria": f"The rubric has no criterion named “{name_or_key:.100}”."})
    if criterion.rule:
        raise ValidationError({"criteria": f"A rule decides “{criterion.name}”, so it cannot be taught."})
    return criterion


@transaction.atomic
def teach(*, cohort: Cohort, criteria: Sequence[str] = (), actor: Actor) -> None:
    """With no `criteria`, all of them. A request joins one that has not begun. Raises ValidationError."""
    hold_teaching(cohort)
    keys = [each.key for each in [criterion_to_teach(cohort, name) for name in criteria] or teachable(cohort)]
    if not keys:
        raise ValidationError(NOTHING_TO_TEACH)
    runs = Run.objects.filter(cohort=cohort)
    # One that is waiting to try again starts afresh too.
    idle = list(runs.filter(lease=None).select_for_update())
    unfinished = [key for run in idle if run.due_at for key in run.keys]
    runs.filter(pk__in=[run.pk for run in idle]).delete()
    keys = list(dict.fromkeys([*unfinished, *keys]))
    Run.objects.create(workspace_id=cohort.workspace_id, cohort=cohort, keys=keys, author=str(actor))
    wake("scoring.accuracy.teaching.tasks.teach_judges")


def teach_some() -> bool:
    earlier = Run.objects.filter(cohort=OuterRef("cohort"), pk__lt=OuterRef("pk"), due_at__isnull=False)
    runs = Run.objects.filter(~Exists(earlier), cohort__deleting=False).select_related("cohort__workspace")
    return leases.work_on_next(runs, _work)


def _work(run: Run) -> None:
    cohort = run.cohort
    criteria, run.error = [each for each in teachable(cohort) if each.key in run.keys], ""
    if criteria and (server := server_for(cohort.workspace, cohort.judge_model)):
        _propose(run, criteria[0], server)
        return
    try:
        fits = fit_all(cohort, criteria, run.renew)
    except ModelUnavailable as error:
        raise leases.Setback(str(error)) from error
    with transaction.atomic():
        hold_teaching(cohort)
        with run.holding():
            adopt_fits(run, fits)
            run.keys = []
            run.release()


def _propose(run: Run, criterion: CriterionSpec, server: LlmServer) -> None:
    cohort, rubric_version = run.cohort, run.cohort.rubric_version
    try:
        distilled = distil(cohort, criterion, server)
    except JudgeFailure as failure:
        raise setback_of(failure) from failure
    with transaction.atomic():
        hold_teaching(cohort)
        with run.holding():
            run.notes[criterion.key] = store_proposals(cohort, distilled, rubric_version)
            run.keys.remove(criterion.key)
            run.release(due_in=timedelta() if run.keys else None)
