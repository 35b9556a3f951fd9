"""A comparison as the API and the Releases tab show it."""

from collections.abc import Mapping
from typing import Literal
from urllib.parse import urlencode
from uuid import UUID

from pydantic import BaseModel, Field

from cohorts.models import Cohort
from scoring.insights.releases.comparison import Change, Comparison
from scoring.insights.releases.examples import DrawnCall, drawn_calls, worst
from scoring.insights.releases.prompts import PromptChange, prompt_change
from scoring.insights.releases.sides import Side
from scoring.insights.releases.topics import PASS_RATE, Kind, Topic, call_filter
from scoring.models import Result
from scoring.results.facets import Facet
from scoring.results.percentages import Estimate, percent
from scoring.results.periods import ALL_HISTORY
from scoring.results.rollups import Totals
from scoring.statistics.releases import HALVES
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
    filter: str = Field(description="A query string for the cohort's results, which lists all the calls that failed.")


class Movement(BaseModel):
    """A rate, a mean score out of 100, or the share of calls with a tag or a theme."""

    name: str
    label: str = Field(description="As the pages name it.")
    id: UUID | None = Field(description="A theme's.")
    baseline: float | None
    candidate: float | None
    baseline_value: float | None = Field(description="A metric's mean raw value, such as seconds.")
    candidate_value: float | None
    difference: Estimate | None
    verdict: VerdictName = Field(description="Allows for the number of things compared.")
    examples: list[ExampleCall] = Field(description="For a clear change, some of the worst calls of the worse side.")
    baseline_filter: str = Field(description="A query string for the cohort's results: all the calls behind it.")
    candidate_filter: str


class ComparisonReport(BaseModel):
    verdict: Literal[VerdictName, "mixed"] = Field(description="On everything that was compared.")
    summary: str
    pass_rate_verdict: VerdictName
    difference: Estimate | None = Field(description="The candidate's pass rate less the baseline's, in points.")
    calls_needed: int = Field(description="Both sides' together.")
    baseline: ComparedSide
    candidate: ComparedSide
    rubric_version: int | None
    judge: str | None
    model: str | None
    judge_version: str | None
    left_out: int = Field(description="Calls that another rubric or judge scored.")
    measures: list[Movement] = Field(description="`resolution_rate`, `average_score` and each metric.")
    themes: list[Movement]
    criteria: list[Movement]
    steps: list[Movement]
    tags: list[Movement]
    prompt: PromptChange | None = Field(description="Null unless both sides are one agent's, and hold its prompt.")


def report(cohort: Cohort, comparison: Comparison) -> ComparisonReport:
    old = drawn_calls(cohort, comparison.baseline, latest=True)
    # After a date, it is the earliest calls that show what the day brought.
    new = drawn_calls(cohort, comparison.candidate, latest=comparison.candidate.period == ALL_HISTORY)
    worse_side = {Verdict.BETTER: old, Verdict.WORSE: new}
    shown = {
        each.topic: worst(worse_side[each.outcome.verdict], each.topic, cohort.pass_threshold)
        for each in comparison.others[:MOST_LISTED]
        if each.is_clear
    }
    failed = [worst(side, PASS_RATE, cohort.pass_threshold) for side in (old, new)]
    ids = {result_id for some in (*shown.values(), *failed) for result_id in some}
    names = dict(Result.objects.filter(pk__in=ids).values_list("pk", "call__external_id"))

    def listed(*kinds: Kind) -> list[Movement]:
        own = [each for each in comparison.others if each.topic.kind in kinds][:MOST_LISTED]
        return [_movement(each, comparison, _examples(shown.get(each.topic, []), names)) for each in own]

    passes, needed = comparison.passes, _calls_needed(comparison.passes)
    rubric_version, judge, model, judge_version = comparison.judged_by or (None, None, None, None)
    return ComparisonReport(
        verdict=comparison.verdict.value,
        summary=comparison.summary,
        pass_rate_verdict=passes.outcome.verdict.value,
        difference=Estimate.of(passes.outcome.interval),
        calls_needed=sum(needed),
        baseline=_side(comparison.baseline, passes.baseline, needed[0], _examples(failed[0], names)),
        candidate=_side(comparison.candidate, passes.candidate, needed[1], _examples(failed[1], names)),
        rubric_version=rubric_version,
        judge=judge,
        model=model,
        judge_version=judge_version,
        left_out=comparison.left_out,
        measures=listed(Kind.OVERALL, Kind.METRIC),
        themes=listed(Kind.THEME),
        criteria=listed(Kind.CRITERION),
        steps=listed(Kind.STEP),
        tags=listed(Kind.TAG),
        prompt=_prompt(comparison, old, new),
    )


def _calls_needed(passes: Change) -> tuple[int, int]:
    if passes.outcome.verdict == Verdict.NO_CLEAR_DIFFERENCE:
        return calls_to_narrow(passes.baseline, passes.candidate, comparisons=HALVES)
    return calls_for_a_verdict(passes.baseline), calls_for_a_verdict(passes.candidate)


def _side(side: Side, passes: Sample, needed: int, examples: list[ExampleCall]) -> ComparedSide:
    return ComparedSide(
        name=side.name,
        calls=passes.count,
        pass_rate=_figure(passes),
        calls_needed=needed,
        examples=examples,
        filter=_filter(side, PASS_RATE, Totals()),
    )


def _movement(change: Change, comparison: Comparison, examples: list[ExampleCall]) -> Movement:
    topic, interval, (old, new) = change.topic, change.outcome.interval, comparison.totals
    if interval and topic.is_a_fault:
        interval = Interval(-interval.estimate, -interval.high, -interval.low)
    values = [
        found.get(Facet.METRIC_VALUE, topic.name).mean(digits=3) if topic.kind == Kind.METRIC else None
        for found in (old, new)
    ]
    label = change.theme.title if change.theme else change.label
    return Movement(
        name=label if topic.kind in (Kind.CRITERION, Kind.THEME) else topic.name,
        label=label,
        id=change.theme.pk if change.theme else None,
        baseline=_figure(change.baseline, flipped=topic.is_a_fault),
        candidate=_figure(change.candidate, flipped=topic.is_a_fault),
        baseline_value=values[0],
        candidate_value=values[1],
        difference=Estimate.of(interval),
        verdict=change.outcome.verdict.value,
        examples=examples,
        baseline_filter=_filter(comparison.baseline, topic, old),
        candidate_filter=_filter(comparison.candidate, topic, new),
    )


def _filter(side: Side, topic: Topic, found: Totals) -> str:
    return urlencode(side.filters | call_filter(topic, found))


def _prompt(comparison: Comparison, old: list[DrawnCall], new: list[DrawnCall]) -> PromptChange | None:
    if len({batch.agent for side in (comparison.baseline, comparison.candidate) for batch in side.batches}) != 1:
        return None
    return prompt_change([each.call_id for each in old], [each.call_id for each in new])


def _figure(sample: Sample, *, flipped: bool = False) -> float | None:
    return percent(1 - sample.mean if flipped else sample.mean) if sample.count else None


def _examples(ids: list[UUID], names: Mapping[UUID, str]) -> list[ExampleCall]:
    return [ExampleCall(result_id=each, external_id=names[each]) for each in ids if each in names]
