"""Making an evaluation the current one of its result."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from cohorts.calls.transcript import Transcript
from qaproject.common import bulk
from scoring.judge.tags import penalty
from scoring.judge.verdicts import Judgement
from scoring.models import Evaluation, Result, Status
from scoring.results.facets import Facet, JudgedBy, call_facets, judgement_facets, release_facet
from scoring.results.signals import results_recorded

COLUMNS = (
    "status",
    "error",
    "evaluation",
    "judge",
    "model",
    "judge_version",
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
VERDICT_FACETS = (Facet.CRITICAL, Facet.CRITERION, Facet.METRIC)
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
        facets = judgement_facets(evaluation.judgement, evaluation.judge)
        if evaluation.provisional:
            facets = {key: amount for key, amount in facets.items() if not key.startswith(VERDICT_FACETS)}
        agent, version = change.call.agent, change.call.agent_version
        judged_by = JudgedBy(evaluation.rubric_version, evaluation.judge, evaluation.model, evaluation.judge_version)
        release = [release_facet(agent, version, judged_by), Facet.JUDGE_VERSION.key(evaluation.judge_version)]
        result.facets = [*facets, *call_facets(agent, version), *release]
        result.amounts = list(facets.values())
    bulk.insert([change.evaluation for change in added])
    bulk.update([change.result for change in changes], COLUMNS)
    results_recorded.send(
        Result,
        scored=[change.result for change in added if change.result.pk not in scored_before],
        updated=[change.result for change in added if change.result.pk in scored_before],
    )


def reading_rank(judgement: Judgement) -> int:
    """Critical failures, then calls with a frustrated or negative step; within each, the lowest scores first."""
    upset = "USER_FRUSTRATED" in judgement.tags or any(step.overall_sentiment == "negative" for step in judgement.steps)
    tier = 0 if judgement.critical_failure else 1 if upset else 2
    weakest_step = min((step.score or max(1, 11 - penalty(step.tags)) for step in judgement.steps), default=11)
    score = 101 if judgement.weighted_score is None else judgement.weighted_score
    return tier * 1_000_000 + weakest_step * 10_000 + round(score * 10)


def _adopt(result: Result, evaluation: Evaluation, previous: Evaluation | None) -> None:
    judgement = evaluation.judgement
    result.status = Status.PROVISIONAL if evaluation.provisional else Status.SCORED
    result.evaluation, result.scored_at = evaluation, timezone.now()
    result.judge, result.model, result.rubric_version = evaluation.judge, evaluation.model, evaluation.rubric_version
    result.judge_version = evaluation.judge_version
    result.score, result.weighted_score = judgement.score, judgement.weighted_score
    result.critical_failure, result.resolved = judgement.critical_failure, judgement.resolved
    if evaluation.provisional:
        # A stand-in's findings can be read on the sheet, and are no verdict.
        result.score, result.weighted_score, result.critical_failure, result.resolved = None, None, False, None
    result.reading_rank = reading_rank(judgement)
    asked_before = previous.judgement.questions if previous else ()
    if previous is None or judgement.questions != asked_before:
        # Null has them grouped again, which also drops the questions that went before.
        result.question_groups = None if judgement.questions or asked_before else []
