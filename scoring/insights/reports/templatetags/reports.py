"""How a report words its figures for someone who has never seen CallQA, and draws its trend."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from django import template

from cohorts.eligibility import SkipReason
from scoring.insights.reports.days import Days
from scoring.insights.reports.figures import Audited, ChangeName, CohortFigures, Stretch
from scoring.judge.text import listed
from scoring.review.formats import counted, percent

register = template.Library()

VERDICTS: dict[ChangeName, tuple[str, str]] = {
    "better": ("Better", "pass"),
    "worse": ("Worse", "fail"),
    "mixed": ("Mixed", "warn"),
    "no_clear_difference": ("No clear change", ""),
    "not_enough_data": ("Too few calls to tell", ""),
    "not_comparable": ("Not comparable", "warn"),
}
CHANGES: dict[ChangeName, str] = {
    "better": "That is a real improvement on {before} in the period before.",
    "worse": "That is a real fall from {before} in the period before.",
    "no_clear_difference": "It was {before} in the period before, a difference that chance could explain.",
    "not_enough_data": "It was {before} in the period before, with too few calls to tell a change from chance.",
    "not_comparable": "It was {before} in the period before, but the checklist or the judge has changed, "
    "so the two cannot be compared.",
}
THEME_STATES = {"open": ("Open", ""), "fixed": ("Fixed", "pass"), "regressed": ("Came back", "fail")}
OTHER_KINDS = (SkipReason.EXTRACTION_FILTER, SkipReason.DISCONNECTION_REASON, SkipReason.DATE)
LEFT, WIDTH, TOP, HEIGHT = 36, 644, 8, 96
FEW_CALLS, DATES_SHOWN = 10, 8


@dataclass(frozen=True)
class Bar:
    stretch: Stretch
    outline: str
    middle: float
    dated: bool
    faint: bool


@register.filter
def headline(cohort: CohortFigures) -> str:
    if cohort.pass_rate is None:
        return (
            "No call got a verdict in this period." if cohort.calls_reviewed else "No call was reviewed in this period."
        )
    rate = percent(cohort.pass_rate)
    now = f"An estimated {rate} of calls met the standard." if cohort.sampled else f"{rate} of calls met the standard."
    if cohort.before.pass_rate is None:
        return now
    if cohort.before.pass_rate == cohort.pass_rate and cohort.pass_rate_change != "not_comparable":
        return f"{now} It was the same in the period before."
    return f"{now} {CHANGES[cohort.pass_rate_change].format(before=percent(cohort.before.pass_rate))}"


@register.filter
def verdict_badge(change: ChangeName) -> tuple[str, str]:
    return VERDICTS[change]


@register.filter
def state_badge(state: str) -> tuple[str, str]:
    return THEME_STATES[state]


@register.filter
def covered_days(audited: Audited) -> Days:
    return Days(audited.covers_from, audited.covers_until)


@register.filter
def with_gaps(lines: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A quote shows where turns were left out of it."""
    return lines[:1] + [line | {"after_gap": line["turn"] > last["turn"] + 1} for last, line in pairwise(lines)]


@register.filter
def bars(trend: list[Stretch]) -> list[Bar]:
    slot, every = WIDTH / len(trend), -(-len(trend) // DATES_SHOWN)
    width, found = min(0.7 * slot, 44), []
    for number, stretch in enumerate(trend):
        middle, height = LEFT + (number + 0.5) * slot, max(1, HEIGHT * (stretch.pass_rate or 0) / 100)
        outline = f"M{middle - width / 2:.1f} {TOP + HEIGHT}v{-height:.1f}h{width:.1f}v{height:.1f}z"
        found.append(Bar(stretch, outline, middle, dated=number % every == 0, faint=stretch.calls < FEW_CALLS))
    return found


@register.filter
def accounting(cohort: CohortFigures) -> str:
    """What became of the calls. Other agents' are no business of this reader's."""
    outcomes = {
        "passed": cohort.passed,
        "failed": cohort.failed,
        "could not be given a verdict": cohort.without_verdict,
    }
    said = []
    if cohort.calls_reviewed:
        parts = listed(f"{calls:,} {outcome}" for outcome, calls in outcomes.items() if calls)
        said.append(f"Of the calls reviewed, {parts}. The pass threshold is {cohort.pass_threshold:g} out of 100.")
    if cohort.sampled:
        said.append("They are a random sample, and the rates are weighted to stand for all such calls.")
    skipped: Counter[str] = Counter()
    for reason, calls in cohort.skipped.items():
        if reason != SkipReason.AGENT:
            skipped["of another kind" if reason in OTHER_KINDS else SkipReason(reason).label.lower()] += calls
    if reasons := [f"{reason} ({calls:,})" for reason, calls in skipped.items()]:
        said.append(f"Not reviewed: {', '.join(reasons)}.")
    if cohort.unfinished:
        said.append(f"{counted(cohort.unfinished, 'call')} still awaited review when this report was made.")
    return " ".join(said)
