"""Calls and results as the API, exports and webhooks show them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from django.db.models import QuerySet, Sum
from pydantic import BaseModel, ConfigDict, Field

from cohorts.calls.models import Call
from cohorts.calls.transcript import Transcript
from qaproject.workspaces.models import Workspace
from scoring.judge.corrected_findings import FindingKind
from scoring.judge.verdicts import CriterionVerdict, JudgesVerdict, MetricResult, StepReview
from scoring.models import Evaluation, Result, Status
from scoring.results.corrected_turns import corrections_of
from scoring.results.outcomes import Outcome, outcomes_of

HEAVY_CALL_FIELDS = ("turns", "instructions", "words", "search", "metadata", "extracted", "transfers", "recording_url")


class Document(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class CallSummary(Document):
    id: UUID
    external_id: str
    agent: str
    agent_version: str
    status: str
    started_at: datetime
    duration_seconds: float | None
    disconnection_reason: str
    disconnection_kind: str | None
    voicemail: bool | None


class WholeCall(Transcript):
    """A call with nothing of a judge's opinion."""

    id: UUID

    @classmethod
    def of(cls, call: Call, **more: Any) -> Self:
        return cls(id=call.pk, **dict(call.transcript), **more)


class Tokens(Document):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class ReviewedCall(WholeCall):
    tags: list[str]
    usage: dict[Literal["QAAnalysis"], Tokens]
    annotations: dict[UUID, dict[str, Any]] = Field(
        description="By cohort id: `node_results` and the verdict, or `skipped` and `reason`, `pending`, or `error`."
    )


class GroupedQuestion(Document):
    text: str
    turn: int | None
    group: UUID | None


class Verdicts(Document):
    """The result's own columns."""

    id: UUID
    cohort_id: UUID
    status: Literal["pending", "scored", "provisional", "error"]
    error: str
    judge: Literal["llm", "offline"] | None
    model: str
    judge_version: str = Field(description="Opaque. Compare figures only within one version.")
    rubric_version: int | None
    chance: float
    score: float | None
    weighted_score: float | None
    ai_passed: bool | None
    override: Literal["pass", "fail"] | None
    override_note: str
    override_by: str
    override_at: datetime | None
    reviewed_by: str = Field(description="Who last marked or corrected the call.")
    reviewed_at: datetime | None
    passed: bool | None
    resolved: bool | None
    scored_at: datetime | None
    updated_at: datetime


class CriterionFinding(CriterionVerdict):
    ai_verdict: JudgesVerdict = Field(description="The judge's own, whatever people made of it.")
    corrected_by: str | None = Field(description="Who corrected or confirmed it.")


class Findings(Verdicts):
    """These follow corrections. The fields that begin with `ai_` stay the judge's own."""

    summary: str | None = None
    ai_resolved: bool | None = None
    ai_tags: Sequence[str] = ()
    criteria: Sequence[CriterionFinding] = ()
    metrics: Sequence[MetricResult] = ()
    steps: Sequence[StepReview] = ()
    tags: Sequence[str] = ()
    questions: Sequence[GroupedQuestion] = ()


class ListedResult(Findings):
    call: CallSummary


class TurnCorrection(Document):
    turn: int
    text: str


class Sheet(Findings):
    call: WholeCall
    corrections: list[TurnCorrection]
    usage: Tokens
    raw_response: str | None


def for_listing(results: QuerySet[Result]) -> QuerySet[Result]:
    """Loads what `listed_result` reads, and no transcript or raw reply."""
    heavy = [f"call__{name}" for name in HEAVY_CALL_FIELDS]
    related = results.select_related("call", "evaluation").prefetch_related("cohort")
    return related.defer(*heavy, "evaluation__replies", "facets", "amounts")


def listed_result(result: Result, *, internal: bool = False) -> ListedResult:
    """`internal` says whether the reader may see internal comments."""
    return ListedResult(call=CallSummary.model_validate(result.call), **_findings(result, internal))


def sheet(result: Result, *, internal: bool = False) -> Sheet:
    corrections = corrections_of([result.call])[result.call_id]
    return Sheet(
        call=WholeCall.of(result.call),
        corrections=[TurnCorrection(turn=turn, text=text) for turn, text in sorted(corrections.items())],
        usage=_tokens(Evaluation.objects.filter(result=result)).get(result.call_id, Tokens()),
        raw_response=(result.evaluation and result.evaluation.raw_response) or None,
        **_findings(result, internal),
    )


def reviewed_calls(workspace: Workspace, calls: Sequence[Call]) -> list[ReviewedCall]:
    outcomes, tokens = outcomes_of(workspace, calls), _tokens(Evaluation.objects.filter(result__call__in=calls))
    return [
        ReviewedCall.of(
            call,
            tags=tags_of(outcomes[call.pk]),
            usage={"QAAnalysis": tokens.get(call.pk, Tokens())},
            annotations=annotations_of(outcomes[call.pk]),
        )
        for call in calls
    ]


def tags_of(outcomes: list[Outcome]) -> list[str]:
    judgements = [outcome.result.judgement for outcome in outcomes if outcome.result]
    return sorted({tag for judgement in judgements if judgement for tag in judgement.tags})


def annotations_of(outcomes: list[Outcome]) -> dict[UUID, dict[str, Any]]:
    return {outcome.cohort.pk: _annotation(outcome) for outcome in outcomes}


def _annotation(outcome: Outcome) -> dict[str, Any]:
    result = outcome.result
    if outcome.skipped:
        return {"skipped": True, "reason": outcome.skipped.value}
    if result is None or (judgement := result.judgement) is None:
        return {"error": result.error} if result and result.status == Status.ERROR else {"pending": True}
    return {
        "node_results": [step.model_dump(mode="json") for step in judgement.steps],
        "result_id": str(result.pk),
        "status": result.status,
        "judge": result.judge,
        "weighted_score": result.weighted_score,
        "passed": result.passed,
    }


def _findings(result: Result, internal: bool) -> dict[str, Any]:
    findings = dict(Verdicts.model_validate(result), override_note=result.note_for(internal=internal))
    if (judgement := result.judgement) and (own := result.ai_judgement):
        authors = {each.key: each.author for each in result.corrected_findings if each.kind == FindingKind.CRITERION}
        findings["criteria"] = [
            CriterionFinding(**dict(each), ai_verdict=judged.verdict, corrected_by=authors.get(each.key))
            for each, judged in zip(judgement.criteria, own.criteria, strict=True)
        ]
        findings["ai_tags"] = own.tags
        findings["ai_resolved"] = own.resolved if result.status == Status.SCORED else None
        groups: Sequence[UUID | None] = result.question_groups or [None for _ in judgement.questions]
        findings |= {name: getattr(judgement, name) for name in ("summary", "metrics", "steps", "tags")}
        findings["questions"] = [
            GroupedQuestion(text=question.text, turn=question.turn, group=group)
            for question, group in zip(judgement.questions, groups, strict=True)
        ]
    return findings


def _tokens(evaluations: QuerySet[Evaluation]) -> dict[UUID, Tokens]:
    sums = evaluations.values_list("result__call").annotate(Sum("prompt_tokens"), Sum("completion_tokens"))
    return {call: Tokens(prompt_tokens=prompt, completion_tokens=completion) for call, prompt, completion in sums}
