"""A comparison as the API and the Releases tab show it."""

from collections.abc import Mapping
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from cohorts.models import Cohort
from cohorts.rubric import Rubric
from scoring.insights.releases.movers import CALLS_READ, WHOLE_CALL, Mover, TopicScores, movers
from scoring.insights.releases.sides import Side
from scoring.insights.releases.versions import Comparison
from scoring.models import Result
from scoring.results.percentages import Estimate, percent
from scoring.statistics.samples import Interval, Sample
from scoring.statistics.sequential import Verdict, calls_for_a_verdict, calls_to_narrow

MOST_LISTED = 200
VerdictName = Literal["better", "worse", "no_clear_difference", "not_enough_data"]


class ExampleCall(BaseModel):
    result_id: UUID
    external_id: str


class ComparedSide(BaseModel):
    name: str
    calls: int
    pass_rate: float | None
    calls_needed: int = Field(description="For a verdict; or, with no clear difference, for a margin of 5 points.")
    examples: list[ExampleCall] = Field(description="Calls that failed.")


class Movement(BaseModel):
    """A criterion's pass rate, a step's mean score out of 100, or the share of calls with a tag."""

    name: str
    baseline: float | None
    candidate: float | None
    difference: Estimate | None
    verdict: VerdictName = Field(description="Allows for the number of criteria, steps and tags compared.")
    examples: list[ExampleCall] = Field(description="For a clear change, the worst calls of the worse side.")


class ComparisonReport(BaseModel):
    verdict: VerdictName
    summary: str
    difference: Estimate | None = Field(description="The candidate's pass rate less the baseline's, in points.")
    calls_needed: int = Field(description="Both sides' together.")
    baseline: ComparedSide
    candidate: ComparedSide
    rubric_version: int | None
    judge: str | None
    model: str | None
    judge_version: str | None
    left_out: int = Field(description="Calls that another rubric or judge scored.")
    sampled: bool = Field(description=f"The lists below rest on a random {CALLS_READ:,} calls of a larger side.")
    criteria: list[Movement]
    steps: list[Movement]
    tags: list[Movement]


def report(cohort: Cohort, comparison: Comparison) -> ComparisonReport:
    old, new = TopicScores(cohort, comparison.baseline), TopicScores(cohort, comparison.candidate)
    found = sorted(movers(old, new), key=lambda each: each.outcome.verdict not in (Verdict.BETTER, Verdict.WORSE))
    sides = {Verdict.BETTER: old, Verdict.WORSE: new}
    shown = {each.topic: side.worst(each.topic) for each in found if (side := sides.get(each.outcome.verdict))}
    failed = old.worst(WHOLE_CALL), new.worst(WHOLE_CALL)
    ids = {result_id for some in (*shown.values(), *failed) for result_id in some}
    names = dict(Result.objects.filter(pk__in=ids).values_list("pk", "call__external_id"))

    def listed(kind: str) -> list[Movement]:
        own = [each for each in found if each.topic.kind == kind][:MOST_LISTED]
        return [_movement(each, cohort.rubric, _examples(shown.get(each.topic, []), names)) for each in own]

    needed = _calls_needed(comparison)
    rubric_version, judge, model, judge_version = comparison.judged_by or (None, None, None, None)
    return ComparisonReport(
        verdict=comparison.outcome.verdict.value,
        summary=comparison.summary,
        difference=Estimate.of(comparison.outcome.interval),
        calls_needed=sum(needed),
        baseline=_side(comparison.baseline, needed[0], _examples(failed[0], names)),
        candidate=_side(comparison.candidate, needed[1], _examples(failed[1], names)),
        rubric_version=rubric_version,
        judge=judge,
        model=model,
        judge_version=judge_version,
        left_out=comparison.left_out,
        sampled=max(old.everything.count, new.everything.count) >= CALLS_READ,
        criteria=listed("criterion"),
        steps=listed("step"),
        tags=listed("tag"),
    )


def _calls_needed(comparison: Comparison) -> tuple[int, int]:
    old, new = comparison.baseline.passes, comparison.candidate.passes
    if comparison.outcome.verdict == Verdict.NO_CLEAR_DIFFERENCE:
        return calls_to_narrow(old, new)
    return calls_for_a_verdict(old), calls_for_a_verdict(new)


def _side(side: Side, needed: int, examples: list[ExampleCall]) -> ComparedSide:
    passes = side.passes
    return ComparedSide(
        name=side.name, calls=passes.count, pass_rate=_figure(passes), calls_needed=needed, examples=examples
    )


def _movement(mover: Mover, rubric: Rubric, examples: list[ExampleCall]) -> Movement:
    """A tag is tested as the share of calls without it, so that higher is better, and shown the other way round."""
    interval, is_tag = mover.outcome.interval, mover.topic.kind == "tag"
    if interval and is_tag:
        interval = Interval(-interval.estimate, -interval.high, -interval.low)
    return Movement(
        name=rubric.name_of(mover.topic.name) if mover.topic.kind == "criterion" else mover.topic.name,
        baseline=_figure(mover.baseline, flipped=is_tag),
        candidate=_figure(mover.candidate, flipped=is_tag),
        difference=Estimate.of(interval),
        verdict=mover.outcome.verdict.value,
        examples=examples,
    )


def _figure(sample: Sample, *, flipped: bool = False) -> float | None:
    return percent(1 - sample.mean if flipped else sample.mean) if sample.count else None


def _examples(ids: list[UUID], names: Mapping[UUID, str]) -> list[ExampleCall]:
    return [ExampleCall(result_id=each, external_id=names[each]) for each in ids if each in names]
