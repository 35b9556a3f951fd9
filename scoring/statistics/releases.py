"""A release's verdict from many comparisons that share one error rate."""

from collections.abc import Sequence
from enum import StrEnum

from scoring.statistics.samples import Sample
from scoring.statistics.sequential import MIN_CALLS, Difference, Verdict, difference

# The pass rate gets half of the error rate, however many other things are tested, and they share the other half.
HALVES = 2
# Tuned to large changes, the test finds a collapse in a few dozen calls, and is only a little slower on small ones.
MIXING_OF_OTHERS = 0.25


class ReleaseVerdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    MIXED = "mixed"
    NO_CLEAR_DIFFERENCE = "no_clear_difference"
    NOT_ENOUGH_DATA = "not_enough_data"


def release_differences(pairs: Sequence[tuple[Sample, Sample]]) -> list[Difference]:
    """Each pair is a baseline and a candidate. The first is the pass rate's."""
    passes, *others = pairs
    tested = max(1, sum(min(old.count, new.count) >= MIN_CALLS for old, new in others))
    return [
        difference(*passes, comparisons=HALVES),
        *(difference(*pair, comparisons=HALVES * tested, mixing=MIXING_OF_OTHERS) for pair in others),
    ]


def release_verdict(passes: Difference, others: Sequence[Difference]) -> ReleaseVerdict:
    """Nothing makes up for a lower pass rate, and a higher one hides nothing."""
    verdicts = {passes.verdict, *(each.verdict for each in others)}
    if passes.verdict != Verdict.WORSE and {Verdict.BETTER, Verdict.WORSE} <= verdicts:
        return ReleaseVerdict.MIXED
    return ReleaseVerdict(next(each for each in (Verdict.WORSE, Verdict.BETTER, passes.verdict) if each in verdicts))
