"""How well a judge agrees with reviewers on what fails, and whether there are labels enough to say."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from scoring.statistics.samples import ALPHA, Sample, pooled

MIN_LABELS = 20
MIN_FAILURES = 5
POOR_KAPPA, GOOD_KAPPA, EXCELLENT_KAPPA = 0.4, 0.6, 0.8
PRIOR_LABELS = 0.25
# As (the judge fails it, the reviewer fails it): caught, false alarm, miss, cleared.
CELLS = ((True, True), (True, False), (False, True), (False, False))


class Trust(StrEnum):
    TRUSTED = "trusted"
    UNRELIABLE = "unreliable"
    TOO_FEW_LABELS = "too_few_labels"


class Pair(NamedTuple):
    judge_fails: bool
    reviewer_fails: bool
    weight: float = 1

    @property
    def agrees(self) -> bool:
        return self.judge_fails == self.reviewer_fails


@dataclass(frozen=True)
class Agreement:
    """The counts are of labels. `share` and `kappa` are weighted back to all calls."""

    labels: int
    failures: int
    misses: int
    false_alarms: int
    share: float | None
    kappa: float | None
    trust: Trust


def agreement(pairs: Sequence[Pair]) -> Agreement:
    cells = [pooled(Sample.of(1, weight=pair.weight) for pair in pairs if pair[:2] == cell) for cell in CELLS]
    caught, false_alarms, misses, cleared = cells
    everything = pooled(cells)
    varied = everything.weight > max(caught.weight, cleared.weight)
    kappa = float(_kappa(*(cell.weight for cell in cells))) if varied else None
    failures = everything.count - cleared.count
    enough = everything.count >= MIN_LABELS and failures >= MIN_FAILURES
    return Agreement(
        labels=everything.count,
        failures=failures,
        misses=misses.count,
        false_alarms=false_alarms.count,
        share=(caught.weight + cleared.weight) / everything.weight if everything.weight else None,
        kappa=kappa,
        trust=_trust(kappa, cells) if enough and kappa is not None else Trust.TOO_FEW_LABELS,
    )


def _kappa(caught: Any, false_alarms: Any, misses: Any, cleared: Any) -> Any:
    """Cohen's, for numbers or arrays of them."""
    by_chance = (caught + false_alarms) * (false_alarms + cleared) + (caught + misses) * (misses + cleared)
    return 2 * (caught * cleared - misses * false_alarms) / by_chance


def _trust(kappa: float, cells: Sequence[Sample]) -> Trust:
    """A status is given only once a Bayesian bootstrap has ruled out the far side of the scale."""
    random, everything = np.random.default_rng(0), pooled(cells)
    typical = everything.weight / everything.count
    plausible = [
        typical * random.gamma(PRIOR_LABELS, size=2000)
        + (random.gamma(cell.effective_size, cell.weight / cell.effective_size, 2000) if cell.weight else 0)
        for cell in cells
    ]
    low, high = np.quantile(_kappa(*plausible), [ALPHA, 1 - ALPHA])
    if kappa >= GOOD_KAPPA:
        return Trust.TRUSTED if low >= POOR_KAPPA else Trust.TOO_FEW_LABELS
    return Trust.UNRELIABLE if high < EXCELLENT_KAPPA else Trust.TOO_FEW_LABELS
