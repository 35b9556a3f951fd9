"""The difference between two means, with an interval that holds however often it is looked at.

This is the normal-mixture confidence sequence: the chance that it ever leaves out the true difference is about alpha.
"""

import math
from dataclasses import dataclass
from enum import StrEnum

import scipy

from scoring.statistics.samples import ALPHA, Interval, Sample

MIN_CALLS = 30
# The size of change that the test is quickest to find.
MIXING_DEVIATION = 0.08
WORTH_FINDING = 0.05


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    NO_CLEAR_DIFFERENCE = "no_clear_difference"
    NOT_ENOUGH_DATA = "not_enough_data"


@dataclass(frozen=True)
class Difference:
    """The candidate's mean less the baseline's, where higher is better. With an empty side there is no interval."""

    verdict: Verdict
    interval: Interval | None


def difference(
    baseline: Sample, candidate: Sample, *, comparisons: int = 1, mixing: float = MIXING_DEVIATION
) -> Difference:
    """`comparisons` made together share one error rate, by Bonferroni's rule."""
    if not baseline.count or not candidate.count:
        return Difference(Verdict.NOT_ENOUGH_DATA, None)
    change = candidate.mean - baseline.mean
    margin = _margin(_variance(baseline, candidate), ALPHA / comparisons, mixing)
    interval = Interval(change, max(-1.0, change - margin), min(1.0, change + margin))
    if min(baseline.count, candidate.count) < MIN_CALLS:
        return Difference(Verdict.NOT_ENOUGH_DATA, interval)
    if abs(change) <= margin:
        return Difference(Verdict.NO_CLEAR_DIFFERENCE, interval)
    return Difference(Verdict.BETTER if change > 0 else Verdict.WORSE, interval)


def calls_for_a_verdict(side: Sample) -> int:
    return max(0, MIN_CALLS - side.count)


def calls_to_narrow(baseline: Sample, candidate: Sample, *, comparisons: int = 1) -> tuple[int, int]:
    """The further calls on each side that bring the margin down to WORTH_FINDING, if the means stay as they are.

    The baseline has usually been retired, so it is asked for more only where the candidate's alone cannot do it.
    """
    alpha = ALPHA / comparisons
    wanted = scipy.optimize.brentq(lambda variance: _margin(variance, alpha) - WORTH_FINDING, 1e-12, WORTH_FINDING**2)
    if _variance(baseline, candidate) <= wanted:
        return 0, 0
    spread = max(_spread(baseline), _spread(candidate))
    old, new = baseline.effective_size, candidate.effective_size
    if spread / old <= 0.8 * wanted:
        return 0, max(0, math.ceil(spread / (wanted - spread / old) - new))
    each = 2 * spread / wanted
    if new > each:
        return max(0, math.ceil(spread / (wanted - spread / new) - old)), 0
    return math.ceil(each - old), math.ceil(each - new)


def _margin(variance: float, alpha: float, mixing: float = MIXING_DEVIATION) -> float:
    mixed = variance + mixing**2
    return math.sqrt(variance * mixed / mixing**2 * math.log(mixed / variance / alpha**2))


def _variance(baseline: Sample, candidate: Sample) -> float:
    """The larger of two estimates, since each is too small for a short side in one direction."""
    apart = sum(_spread(side) / side.effective_size for side in (baseline, candidate))
    size = baseline.effective_size + candidate.effective_size
    mean = sum(side.mean * side.effective_size for side in (baseline, candidate))
    mean_square = sum(side.mean_square * side.effective_size for side in (baseline, candidate))
    together = mean_square / size - (mean / size) ** 2
    return max(apart, together * (1 / baseline.effective_size + 1 / candidate.effective_size))


def _spread(side: Sample) -> float:
    """One observation's variance. A 0 and a 1 are added, so that a side with no failure yet is not taken as certain."""
    size = side.effective_size
    return (side.mean_square * size + 1) / (size + 2) - ((side.mean * size + 1) / (size + 2)) ** 2
