"""Decides themes on simulated calls whose true rate is known: `python -m benchmarks.theme_simulation`.

It runs the code that the product runs, after every few calls, and needs no database.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qaproject.settings")
django.setup()

from scoring.insights.themes.history import History  # noqa: E402
from scoring.insights.themes.rates import VersionRate  # noqa: E402
from scoring.results.periods import Period  # noqa: E402
from scoring.results.themes.models import Shift, State  # noqa: E402
from scoring.statistics.samples import Sample  # noqa: E402
from scoring.statistics.shifts import Rate  # noqa: E402

SEED, LOOK_EVERY, MOST_FALSE_VERDICTS = 1, 25, 0.05
START, BETWEEN_CALLS = datetime(2026, 1, 1, tzinfo=UTC), timedelta(minutes=15)


class Calls:
    """One agent's versions in turn, each at its true rate. With `sampled`, a fifth of the calls stand for five."""

    def __init__(self, random: np.random.Generator, rates: Sequence[float], each: int, *, sampled: bool) -> None:
        self.each, self.total = each, each * len(rates)
        hits = random.random(self.total) < np.repeat(rates, each)
        weights = np.where(random.random(self.total) < 0.2, 5 if sampled else 1, 1)
        self.sums = np.pad(np.cumsum([hits, weights, weights**2, hits * weights], axis=1), [(0, 0), (1, 0)]).T.tolist()

    def rates(self, arrived: int, period: Period) -> list[VersionRate]:
        first, end = ((moment - START) // BETWEEN_CALLS for moment in (period.start, period.end))
        found = []
        for began in range(0, arrived, self.each):
            if (low := max(first, began)) < (high := min(end, began + self.each, arrived)):
                hits, weight, squared, total = (b - a for a, b in zip(self.sums[low], self.sums[high], strict=True))
                sample = Sample(high - low, weight, squared, total, total)
                stretch = {"one judge": Rate(sample, sample)}
                found.append(VersionRate("desk", str(began), START + began * BETWEEN_CALLS, hits, stretch))
        return found

    def states(self, *, marked_after: int | None = None) -> Iterator[State]:
        shifts: list[Shift] = []
        for arrived in range(LOOK_EVERY, self.total + 1, LOOK_EVERY):
            marked = START + marked_after * BETWEEN_CALLS if marked_after and marked_after < arrived else None
            history = History(shifts, partial(self.rates, arrived), START + (arrived - 1) * BETWEEN_CALLS, marked)
            yield history.decide()
            shifts = history.shifts


def false_verdicts(rate: float, runs: int, *, sampled: bool = False) -> float:
    """How often a rate that never changes is ever called fixed or regressed, over five versions and a marked fix."""
    random = np.random.default_rng(SEED)
    histories = (Calls(random, [rate] * 5, 200, sampled=sampled).states(marked_after=300) for _ in range(runs))
    return sum(any(state != State.OPEN for state in states) for states in histories) / runs


def ends_as(state: State, rates: Sequence[float], each: int, runs: int) -> float:
    random = np.random.default_rng(SEED)
    return sum([*Calls(random, rates, each, sampled=False).states()][-1] == state for _ in range(runs)) / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="for each row (default: 500)")
    runs, worst = max(1, parser.parse_args().runs), 0.0
    print("| Unchanged rate | Ever called fixed or regressed | With unequal sampling |\n|---|---|---|")
    for rate in (0.02, 0.1, 0.2, 0.5):
        plain, sampled = false_verdicts(rate, runs), false_verdicts(rate, runs, sampled=True)
        print(f"| {rate:.0%} | {plain:.1%} | {sampled:.1%} |", flush=True)
        worst = max(worst, plain, sampled)
    print("\n| Rate by version | Calls a version | Ends as | In runs |\n|---|---|---|---|")
    for rates, each, state in (
        ([0.2, 0], 100, State.FIXED),
        ([0.2, 0.03], 200, State.FIXED),
        ([0.05, 0], 500, State.FIXED),
        ([0.2, 0.03, 0.2], 200, State.REGRESSED),
        ([0.2, 0.03, 0.03, 0.03, 0.03], 200, State.REGRESSED),
    ):
        spelled = ", ".join(f"{rate:.0%}" for rate in rates)
        print(f"| {spelled} | {each} | {state} | {ends_as(state, rates, each, runs):.1%} |", flush=True)
    if worst > MOST_FALSE_VERDICTS:
        sys.exit("A figure misses its target.")


if __name__ == "__main__":
    main()
