"""A result's columns and facets, which follow from its evaluation and from what people have corrected."""

from collections.abc import Iterator

from cohorts.calls.models import Call
from cohorts.calls.transcript import Transcript
from qaproject.common import bulk
from scoring.judge.corrected_findings import CorrectedFinding, FindingKind, with_corrections
from scoring.judge.penalties import penalty
from scoring.judge.verdicts import Judgement
from scoring.models import Evaluation, Result, standing_of
from scoring.results.facets import Facet, JudgedBy, Queue, call_facets, judgement_facets, release_facet
from scoring.results.signals import results_recorded

DERIVED = (
    "score",
    "weighted_score",
    "critical_failure",
    "resolved",
    "judge_standing",
    "reading_rank",
    "facets",
    "amounts",
    "corrections",
    "themes_due",
)
REVIEW = ("override", "override_note", "note_is_internal", "override_by", "override_at", "reviewed_by", "reviewed_at")
VERDICT_FACETS = (Facet.CRITICAL, Facet.CRITERION, Facet.METRIC, Facet.OVERRULED, Facet.QUEUE)


def derive(result: Result, evaluation: Evaluation, call: Call | Transcript) -> None:
    """Sets the DERIVED columns, and saves nothing. Every figure, list and alert reads these."""
    corrections = _under_rubric(result, evaluation.rubric_version)
    result.corrections = [each.model_dump(mode="json") for each in corrections]
    own = evaluation.judgement
    judgement = with_corrections(own, corrections)
    facets = judgement_facets(judgement, evaluation.judge)
    facets |= dict.fromkeys(_review_facets(result, own, judgement, corrections))
    result.score, result.weighted_score = judgement.score, judgement.weighted_score
    result.critical_failure, result.resolved = judgement.critical_failure, judgement.resolved
    result.judge_standing, result.reading_rank = standing_of(own), reading_rank(judgement)
    if evaluation.provisional:
        # A stand-in's findings can be read on the sheet, and are no verdict.
        result.score = result.weighted_score = result.resolved = result.judge_standing = None
        result.critical_failure = False
        facets = {key: amount for key, amount in facets.items() if not key.startswith(VERDICT_FACETS)}
    judged_by = JudgedBy(evaluation.rubric_version, evaluation.judge, evaluation.model, evaluation.judge_version)
    release = release_facet(call.agent, call.agent_version, judged_by)
    version = Facet.JUDGE_VERSION.key(evaluation.judge_version)
    result.facets = [*facets, *call_facets(call.agent, call.agent_version), release, version]
    result.amounts, result.themes_due = list(facets.values()), True


def save_review(result: Result, call: Call) -> None:
    """Stores a locked result after its mark or its corrections changed, and announces it."""
    if result.evaluation:
        derive(result, result.evaluation, call)
    bulk.update([result], DERIVED + REVIEW)
    results_recorded.send(Result, scored=[], updated=[result])


def reading_rank(judgement: Judgement) -> int:
    """Critical failures, then calls with a frustrated or negative step; within each, the lowest scores first."""
    upset = "USER_FRUSTRATED" in judgement.tags or any(step.overall_sentiment == "negative" for step in judgement.steps)
    tier = 0 if judgement.critical_failure else 1 if upset else 2
    weakest_step = min((step.score or max(1, 11 - penalty(step.tags)) for step in judgement.steps), default=11)
    score = 101 if judgement.weighted_score is None else judgement.weighted_score
    return tier * 1_000_000 + weakest_step * 10_000 + round(score * 10)


def _under_rubric(result: Result, version: int) -> list[CorrectedFinding]:
    if not (corrections := result.corrected_findings):
        return []
    cohort = result.cohort
    rubrics = {
        number: cohort.rubric if number == cohort.rubric_version else cohort.rubric_at(number)
        for number in {version, *(each.rubric_version for each in corrections if each.rubric_version < version)}
    }

    def question(key: str, number: int) -> object:
        return next((each.question for each in rubrics[number].criteria if each.key == key), None)

    def is_reworded(each: CorrectedFinding) -> bool:
        if each.kind != FindingKind.CRITERION or each.rubric_version >= version:
            return False
        return question(each.key, version) not in (None, question(each.key, each.rubric_version))

    critical = rubrics[version].critical_tags
    return [
        each.model_copy(
            update={"critical": each.kind == FindingKind.TAG and each.key in critical, "reworded": is_reworded(each)}
        )
        for each in corrections
    ]


def _review_facets(
    result: Result, own: Judgement, judgement: Judgement, corrections: list[CorrectedFinding]
) -> Iterator[str]:
    reworded = {each.key for each in corrections if each.reworded}
    for judged, standing in zip(own.criteria, judgement.criteria, strict=True):
        if standing.verdict != judged.verdict:
            yield Facet.OVERRULED.key(judged.key, judged.verdict)
            if judged.key in reworded:
                yield Facet.QUEUE.key(Queue.REWORDED)
        elif standing.verdict == "unsure" and not result.override:
            yield Facet.QUEUE.key(Queue.UNSURE)
