"""Making an evaluation the current one of its result."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from cohorts.calls.transcript import Transcript
from qaproject.common import bulk
from scoring.models import Evaluation, Result, Status
from scoring.results.columns import DERIVED, derive
from scoring.results.signals import results_recorded

COLUMNS = (
    "status",
    "error",
    "evaluation",
    "judge",
    "model",
    "judge_version",
    "rubric_version",
    "question_groups",
    "scored_at",
    *DERIVED,
)
SUBSTANCE = ("rubric_version", "judge", "model", "judge_version", "provisional", "content", "request_digest")


@dataclass(frozen=True)
class NewEvaluation:
    """A new evaluation for a result that the caller has locked."""

    result: Result
    call: Transcript
    evaluation: Evaluation


def record(changes: Sequence[NewEvaluation]) -> None:
    """An evaluation that says just what the current one says is not stored again."""
    added = []
    scored_before = {change.result.pk for change in changes if change.result.status == Status.SCORED}
    for change in changes:
        result, evaluation, previous = change.result, change.evaluation, change.result.evaluation
        if previous is None or any(getattr(previous, name) != getattr(evaluation, name) for name in SUBSTANCE):
            evaluation.workspace_id, evaluation.result_id = result.workspace_id, result.pk
            _adopt(result, evaluation, previous)
            added.append(change)
        derive(result, evaluation, change.call)
    bulk.insert([change.evaluation for change in added])
    bulk.update([change.result for change in changes], COLUMNS)
    results_recorded.send(
        Result,
        scored=[change.result for change in added if change.result.pk not in scored_before],
        updated=[change.result for change in added if change.result.pk in scored_before],
    )


def _adopt(result: Result, evaluation: Evaluation, previous: Evaluation | None) -> None:
    judgement = evaluation.judgement
    result.status = Status.PROVISIONAL if evaluation.provisional else Status.SCORED
    result.evaluation, result.scored_at = evaluation, timezone.now()
    result.judge, result.model, result.rubric_version = evaluation.judge, evaluation.model, evaluation.rubric_version
    result.judge_version = evaluation.judge_version
    asked_before = previous.judgement.questions if previous else ()
    if previous is None or judgement.questions != asked_before:
        # Null has them grouped again, which also drops the questions that went before.
        result.question_groups = None if judgement.questions or asked_before else []
