"""Making an evaluation the current one of its result."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from cohorts.calls.transcript import Transcript
from qaproject.workspaces import bulk
from scoring.deliveries.after_call import announce
from scoring.facets import call_facets, judgement_facets, release_facet
from scoring.judge.verdicts import Judgement
from scoring.models import Evaluation, Result, Status

COLUMNS = (
    "status",
    "error",
    "evaluation",
    "judge",
    "model",
    "rubric_version",
    "score",
    "weighted_score",
    "critical_failure",
    "resolved",
    "reading_rank",
    "facets",
    "amounts",
    "question_groups",
    "scored_at",
)
SUBSTANCE = ("rubric_version", "judge", "model", "provisional", "content", "request_digest")


@dataclass(frozen=True)
class Ruling:
    """A new evaluation for a result that the caller has locked."""

    result: Result
    call: Transcript
    evaluation: Evaluation


def record(rulings: Sequence[Ruling]) -> None:
    """An evaluation that says just what the current one says is not stored again."""
    added = []
    scored_before = {ruling.result.pk for ruling in rulings if ruling.result.status == Status.SCORED}
    for ruling in rulings:
        result, evaluation, previous = ruling.result, ruling.evaluation, ruling.result.evaluation
        if previous is None or any(getattr(previous, name) != getattr(evaluation, name) for name in SUBSTANCE):
            evaluation.workspace_id, evaluation.result_id = result.workspace_id, result.pk
            _adopt(result, evaluation, previous)
            added.append(ruling)
        facets = judgement_facets(evaluation.judgement, evaluation.judge)
        agent, version = ruling.call.agent, ruling.call.agent_version
        release = release_facet(agent, version, evaluation.rubric_version, evaluation.judge, evaluation.model)
        result.facets = [*facets, *call_facets(agent, version), release]
        result.amounts = list(facets.values())
    bulk.insert([ruling.evaluation for ruling in added])
    bulk.update([ruling.result for ruling in rulings], COLUMNS)
    announce(
        scored=[ruling.result for ruling in added if ruling.result.pk not in scored_before],
        updated=[ruling.result for ruling in added if ruling.result.pk in scored_before],
    )


def reading_rank(judgement: Judgement) -> int:
    """Critical failures, then calls with a frustrated or negative step; within each, the lowest scores first."""
    upset = "USER_FRUSTRATED" in judgement.tags or any(step.overall_sentiment == "negative" for step in judgement.steps)
    tier = 0 if judgement.critical_failure else 1 if upset else 2
    weakest_step = min((step.score for step in judgement.steps if step.score is not None), default=11)
    score = 101 if judgement.weighted_score is None else judgement.weighted_score
    return tier * 1_000_000 + weakest_step * 10_000 + round(score * 10)


def _adopt(result: Result, evaluation: Evaluation, previous: Evaluation | None) -> None:
    judgement = evaluation.judgement
    result.status = Status.PROVISIONAL if evaluation.provisional else Status.SCORED
    result.evaluation, result.scored_at = evaluation, timezone.now()
    result.judge, result.model, result.rubric_version = evaluation.judge, evaluation.model, evaluation.rubric_version
    result.score, result.weighted_score = judgement.score, judgement.weighted_score
    result.critical_failure, result.resolved = judgement.critical_failure, judgement.resolved
    result.reading_rank = reading_rank(judgement)
    asked_before = previous.judgement.questions if previous else ()
    if previous is None or judgement.questions != asked_before:
        # Null has them grouped again, which also drops the questions that went before.
        result.question_groups = None if judgement.questions or asked_before else []
