"""Finding the pass threshold that best agrees with the reviewers' overrides."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain

from django.core.exceptions import ValidationError
from django.db.models import Count
from pydantic import BaseModel, Field

from cohorts.models import Cohort
from cohorts.save import save_cohort
from qaproject.workspaces.models import Actor
from scoring.models import Result
from scoring.results.facets import Facet
from scoring.results.rollups import totals

FEW_OVERRIDES = 20
SCORE_STEP = 0.1


class Calibration(BaseModel):
    threshold: float
    previous_threshold: float
    agreement: float
    previous_agreement: float
    overrides: int
    flips: int = Field(description="Calls without an override whose verdict changes.")
    caveat: str | None = Field(description="Set when the overrides show little.")
    applied: bool


def agreeing(threshold: float, passed: Sequence[float], failed: Sequence[float]) -> int:
    """`passed` and `failed` are the judge's standings of the calls so marked, in rising order."""
    return len(passed) - bisect_left(passed, threshold) + bisect_left(failed, threshold)


def best_threshold(current: float, passed: Sequence[float], failed: Sequence[float]) -> float:
    """Agreement changes only at a score or just above it. Ties go to the threshold nearest the current one."""
    edges = {round(score + step, 1) for score in {*passed, *failed} for step in (0, SCORE_STEP)}
    candidates = sorted({current} | {edge for edge in edges if 0 <= edge <= 100})
    return max(candidates, key=lambda each: (agreeing(each, passed, failed), -abs(each - current)))


def calibrate(*, cohort: Cohort, apply: bool, actor: Actor) -> Calibration:
    overridden = Result.objects.filter(cohort=cohort, override__isnull=False, judge_standing__isnull=False).scored()
    marks = overridden.values_list("override", "judge_standing").annotate(calls=Count("*")).order_by("judge_standing")
    if not marks:
        raise ValidationError("There are no overrides to calibrate on. Mark some scored calls as passed or failed.")
    passed, failed = (
        list(chain.from_iterable([score] * calls for mark, score, calls in marks if mark == kind))
        for kind in ("pass", "fail")
    )
    overrides = len(passed) + len(failed)
    previous = cohort.pass_threshold
    threshold = best_threshold(previous, passed, failed)
    standings = totals(cohort, [Facet.STANDING])
    if apply and threshold != previous:
        save_cohort(cohort=cohort, changes={"pass_threshold": threshold}, actor=actor)
    return Calibration(
        threshold=threshold,
        previous_threshold=previous,
        agreement=round(100 * agreeing(threshold, passed, failed) / overrides, 1),
        previous_agreement=round(100 * agreeing(previous, passed, failed) / overrides, 1),
        overrides=overrides,
        flips=abs(standings.verdicts(threshold)[0].calls - standings.verdicts(previous)[0].calls),
        caveat=_caveat(len(passed), len(failed)),
        applied=apply,
    )


def _caveat(passed: int, failed: int) -> str | None:
    if not passed or not failed:
        kind, direction = ("passed", "low") if passed else ("failed", "high")
        return f"Every override says {kind}, so any threshold that is {direction} enough agrees. Mark both kinds."
    if passed + failed < FEW_OVERRIDES:
        return f"{passed + failed} overrides show little: one more could move the threshold. Aim for {FEW_OVERRIDES}."
    return None
