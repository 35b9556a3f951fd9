"""The pass rate that reviewers would give all calls, from their labels on a few.

The calls that the judge failed and those it passed each get a beta posterior, and the two are added by size.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from scoring.statistics.audit_design import Label, draw_weights, label_weights
from scoring.statistics.samples import ALPHA, Interval, Sample, pooled
from scoring.statistics.threshold import passes

# Evenly spaced quantiles stand in for random draws, so the same labels always give the same interval.
QUANTILES = (np.arange(200) + 0.5) / 200
# Jeffreys' half a pass and half a failure covers too seldom where errors are rare. So the prior leans outward at each
# end, halfway to Clopper and Pearson's.
PRIOR_PASSES = 0.25 + QUANTILES / 2
Rates = NDArray[np.float64]


@dataclass(frozen=True)
class Stratum:
    """The calls with one verdict of the judge's, and which of their labels are passes."""

    calls: float
    labels: Sample

    def plausible_rates(self, growth: float) -> Rates:
        rate, size = self.labels.mean, self.labels.effective_size * growth
        posterior = scipy.special.betaincinv(
            rate * size + PRIOR_PASSES, (1 - rate) * size + 1 - PRIOR_PASSES, QUANTILES
        )
        # Nothing is left to estimate about the calls that have a label.
        unlabelled = max(0.0, 1 - self.labels.count * growth / self.calls) if self.calls else 0.0
        return rate + (posterior - rate) * math.sqrt(unlabelled)


@dataclass(frozen=True)
class Strata:
    """`drift` is how far the judged pass rate has moved through calls that came after the labels were drawn."""

    failed: Stratum
    passed: Stratum
    drift: float = 0

    @property
    def judged_rate(self) -> float:
        return self.passed.calls / (self.passed.calls + self.failed.calls)

    @property
    def is_enough(self) -> bool:
        with_calls = [stratum for stratum in (self.failed, self.passed) if stratum.calls]
        return bool(with_calls) and all(stratum.labels.weight for stratum in with_calls)


def gather(labels: Sequence[Label], standings: Mapping[float, float], threshold: float, *, unseen: float) -> Strata:
    """`unseen` is the share of today's calls that were not yet there at the average draw."""
    weights = label_weights(labels, standings, threshold)

    def stratum(passing: bool) -> Stratum:
        return Stratum(
            sum(count for standing, count in standings.items() if passes(standing, threshold) == passing),
            pooled(
                Sample.of(label.passed, weight=weight)
                for label, weight in zip(labels, weights, strict=True)
                if passes(label.standing, threshold) == passing
            ),
        )

    strata = Strata(stratum(False), stratum(True))
    if not strata.is_enough:
        return strata
    as_drawn = zip(labels, draw_weights([label.draw for label in labels]), strict=True)
    judged_then = pooled(Sample.of(passes(label.standing, threshold), weight=weight) for label, weight in as_drawn).mean
    drift = min(max(strata.judged_rate - judged_then, -unseen), unseen)
    return Strata(strata.failed, strata.passed, drift * max(0.0, 1 - len(labels) / sum(standings.values())))


def audited_rate(strata: Strata, *, growth: float = 1) -> Interval | None:
    """None until each verdict that the judge gives has a label. `growth` supposes that many times the labels."""
    if not strata.is_enough:
        return None
    judged = strata.judged_rate
    estimate = judged * strata.passed.labels.mean + (1 - judged) * strata.failed.labels.mean
    if_passed, if_failed = np.meshgrid(strata.passed.plausible_rates(growth), strata.failed.plausible_rates(growth))
    readings = [judged * if_passed + (1 - judged) * if_failed]
    if abs(drift := strata.drift / growth) > 1e-6:
        readings.append(_with_constant_errors(if_passed, if_failed, judged - drift, drift))
        estimate = min(1.0, max(0.0, estimate + float(np.median(readings[1] - readings[0])) / 2))
    ends = [float(end) for rates in readings for end in np.quantile(rates, [ALPHA / 2, 1 - ALPHA / 2])]
    return Interval(estimate, min(estimate, *ends), max(estimate, *ends))


def labels_to_halve(strata: Strata) -> int | None:
    """How many more labels would make the interval half as wide, if they look like those so far."""
    now = audited_rate(strata)
    if now is None or now.width < 1e-6:
        return None
    too_few, enough = 1.0, 32.0
    for _ in range(8):
        growth = math.sqrt(too_few * enough)
        then = audited_rate(strata, growth=growth)
        too_few, enough = (too_few, growth) if then and then.width <= now.width / 2 else (growth, enough)
    labels = strata.failed.labels.count + strata.passed.labels.count
    unlabelled = math.ceil(strata.failed.calls + strata.passed.calls) - labels
    return max(1, min(math.ceil(labels * (enough - 1)), unlabelled))


def _with_constant_errors(if_passed: Rates, if_failed: Rates, judged_then: float, drift: float) -> Rates:
    """Rogan and Gladen's reading of a drift: the judge errs as often as before, on good calls and on bad.

    The plain estimate takes each verdict to mean what it meant before, which understates a real change in the agent.
    Only new labels can tell which is so, so the estimate lies halfway and the interval covers both.
    """
    good = judged_then * if_passed + (1 - judged_then) * if_failed
    with np.errstate(divide="ignore", invalid="ignore"):
        skill = judged_then * if_passed / good - judged_then * (1 - if_passed) / (1 - good)
        return np.clip(good + np.where(skill > 0, drift / skill, drift), 0, 1)
