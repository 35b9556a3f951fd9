"""What a random sample can find, and whether one looks like the calls it came from."""

from collections.abc import Mapping
from dataclasses import dataclass

import scipy

from scoring.statistics.samples import ALPHA, Sample, pooled

# A smaller gap between shares is not worth a warning, however certain it is.
NOTABLE_GAP = 0.05


@dataclass(frozen=True)
class Slice:
    """One group's share of all calls and of the sample."""

    name: str
    expected: float
    sampled: float
    skewed: bool


def chance_of_seeing(problem_rate: float, sampled_calls: float) -> float:
    return 1 - (1 - problem_rate) ** sampled_calls


def rule_of_three(sampled_calls: float) -> float | None:
    """With 95% confidence, a problem that none of these calls shows is rarer than this."""
    return 3 / sampled_calls if sampled_calls > 3 else None


def slices(calls: Mapping[str, float], sample: Mapping[str, Sample]) -> list[Slice]:
    """Each group gets an exact binomial test, and together they share one error rate."""
    total, whole = sum(calls.values()), pooled(sample.values())
    if not total or not whole.weight:
        return []
    size, found = round(whole.effective_size), []
    for name, count in calls.items():
        expected, sampled = count / total, sample.get(name, Sample()).weight / whole.weight
        hits = round(sampled * size)
        luck = 2 * min(scipy.special.bdtr(hits, size, expected), scipy.special.bdtr(size - hits, size, 1 - expected))
        skewed = abs(sampled - expected) >= NOTABLE_GAP and luck < ALPHA / len(calls)
        found.append(Slice(name, expected, sampled, bool(skewed)))
    return found
