"""Where a fault's rate clearly falls or rises, in a series of stretches of calls such as an agent's versions."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from scoring.statistics.samples import Sample
from scoring.statistics.sequential import Verdict, difference

# A fault that is only somewhat rarer is not fixed, however sure the test is of the difference.
FALL, RISE = 1 / 3, 2
# How many stretches that are each too short for a verdict can be taken together.
LONGEST_POOL = 8


@dataclass(frozen=True)
class Rate:
    """The share of calls with the fault: of all, and of those in which it could have been seen."""

    every: Sample = field(default_factory=Sample)
    checked: Sample = field(default_factory=Sample)

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.every + other.every, self.checked + other.checked)


# Rates by the way in which their calls were judged. Only those that were judged alike are compared.
Stretch = Mapping[Hashable, Rate]


@dataclass(frozen=True)
class RateShift:
    fell: bool
    before: Sample
    after: Sample
    # The change, in margins of error.
    clarity: float


def joined(stretches: Iterable[Stretch]) -> Stretch:
    rates: dict[Hashable, Rate] = {}
    for stretch in stretches:
        for judging, rate in stretch.items():
            rates[judging] = rates.get(judging, Rate()) + rate
    return rates


def comparable(before: Stretch, after: Stretch) -> tuple[Rate, Rate]:
    """Chosen by the number of calls, never by what they show."""
    pairs = [(rate, after[judging]) for judging, rate in before.items() if judging in after]
    return max(pairs, key=lambda pair: min(each.checked.count for each in pair), default=(Rate(), Rate()))


def step_between(before: Stretch, after: Stretch, *, comparisons: int = 1) -> RateShift | None:
    """It must also hold among the calls that were checked, so that a fault that went out of sight is not fixed."""
    old, new = comparable(before, after)
    step, checked = _step(old.every, new.every, comparisons), _step(old.checked, new.checked, comparisons)
    return step if step and checked and step.fell == checked.fell else None


def steps_along(stretches: Sequence[Stretch], *, comparisons: int = 1) -> Iterator[tuple[int, RateShift]]:
    """Each step, with the place of the first stretch after it.

    The n-th place since the last step gets 1 / (n (n + 1)) of the error rate. Those shares add up to 1, so a rate that
    never changes is no likelier to show a step over many stretches than over two.
    """
    start = 0
    for end in range(1, len(stretches)):
        found = []
        for place in range(max(start + 1, end + 1 - LONGEST_POOL), end + 1):
            share = (place - start) * (place - start + 1)
            before, after = joined(stretches[start:place]), joined(stretches[place : end + 1])
            if step := step_between(before, after, comparisons=comparisons * share):
                found.append((place, step))
        if found:
            start, step = max(found, key=lambda each: each[1].clarity)
            yield start, step


def _step(before: Sample, after: Sample, comparisons: int) -> RateShift | None:
    if FALL * before.mean < after.mean < RISE * before.mean:
        return None
    found = difference(before, after, comparisons=comparisons)
    if found.verdict not in (Verdict.BETTER, Verdict.WORSE) or not (interval := found.interval):
        return None
    margin = max(interval.high - interval.estimate, interval.estimate - interval.low)
    return RateShift(after.mean < before.mean, before, after, abs(interval.estimate) / margin)
