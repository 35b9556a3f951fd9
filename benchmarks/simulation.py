"""Runs the audit and release statistics on simulated calls whose truth is known: `python -m benchmarks.simulation`."""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean

import numpy as np
from scipy.stats import norm

from scoring.statistics.audit_design import Draw, Label, draws_from_failed
from scoring.statistics.audited_rate import audited_rate, gather
from scoring.statistics.releases import ReleaseVerdict, release_differences, release_verdict
from scoring.statistics.samples import ALPHA, Sample
from scoring.statistics.sequential import Verdict

SEED = 1
SENSITIVITY, SPECIFICITY = 0.85, 0.92
THRESHOLD, STRICTER_THRESHOLD = 70, 90
COHORT_CALLS = 10_000
LOOK_EVERY = 50
LEAST_COVERAGE, MOST_ERROR, MOST_FALSE_VERDICTS, LEAST_POWER = 0.93, 0.02, 0.05, 0.85
# Calls, counted by the judge's standing and by whether they are truly good.
Calls = Counter[tuple[float, bool]]


@dataclass(frozen=True)
class Stage:
    """Calls arrive, the threshold is set, and then labels are drawn."""

    calls: int
    failure_rate: float
    labels: int
    threshold: float = THRESHOLD
    specificity: float = SPECIFICITY


@dataclass(frozen=True)
class AuditFigures:
    coverage: float
    error: float
    judged_error: float
    width: float


def judged_calls(stage: Stage, random: Random) -> Calls:
    """The judge gives 40 to the calls it fails. Of those it passes, it has some doubt about the bad ones."""
    bad, good = stage.failure_rate, 1 - stage.failure_rate
    shares = {
        (40.0, False): bad * SENSITIVITY,
        (80.0, False): bad * (1 - SENSITIVITY) * 0.6,
        (100.0, False): bad * (1 - SENSITIVITY) * 0.4,
        (40.0, True): good * (1 - stage.specificity),
        (80.0, True): good * stage.specificity * 0.2,
        (100.0, True): good * stage.specificity * 0.8,
    }
    counts = np.random.default_rng(random.getrandbits(64)).multinomial(stage.calls, list(shares.values()))
    return Counter(dict(zip(shares, counts.tolist(), strict=True)))


def draw_label(calls: Calls, unlabelled: Calls, threshold: float, random: Random) -> Label:
    failing = sum(count for (standing, _), count in calls.items() if standing < threshold) / calls.total()
    from_failed = draws_from_failed(failing, random)
    left = +unlabelled
    kinds = [kind for kind in left if (kind[0] < threshold) == from_failed] or list(left)
    [(standing, good)] = random.choices(kinds, [left[kind] for kind in kinds])
    unlabelled[standing, good] -= 1
    failed = standing < threshold
    return Label(Draw(failed, failing if failed else 1 - failing, threshold), standing, good)


def audit(stages: Sequence[Stage], runs: int) -> AuditFigures:
    random, covered, errors, judged_errors, widths = Random(SEED), 0, [], [], []
    for _ in range(runs):
        calls: Calls = Counter()
        unlabelled: Calls = Counter()
        labels, sizes = [], []
        for stage in stages:
            arrived = judged_calls(stage, random)
            calls, unlabelled = calls + arrived, unlabelled + arrived
            labels += [draw_label(calls, unlabelled, stage.threshold, random) for _ in range(stage.labels)]
            sizes += [calls.total()] * stage.labels
        standings = {standing: calls[standing, True] + calls[standing, False] for standing, _ in calls}
        evidence = gather(labels, standings, stages[-1].threshold, unseen=1 - fmean(sizes) / calls.total())
        truth = sum(count for (_, good), count in calls.items() if good) / calls.total()
        judged_errors.append(evidence.judged_rate - truth)
        # A run that gives no interval counts against the coverage.
        if rate := audited_rate(evidence):
            covered += rate.low <= truth <= rate.high
            errors.append(rate.estimate - truth)
            widths.append(rate.width)
    return AuditFigures(covered / runs, _root_mean_square(errors), _root_mean_square(judged_errors), fmean(widths))


def looks(
    rates: tuple[float, float], up_to: int, runs: int, *, baseline_calls: int = 0
) -> Iterator[list[list[Sample]]]:
    """For each run, both sides at every look. With `baseline_calls`, that version is retired and does not grow."""
    random, sizes = np.random.default_rng(SEED), range(LOOK_EVERY, up_to + 1, LOOK_EVERY)
    for _ in range(runs):
        old, new = (random.binomial(LOOK_EVERY, 1 - rate, len(sizes)).cumsum().tolist() for rate in rates)
        retired = Sample.of_share(int(random.binomial(baseline_calls, 1 - rates[0])), baseline_calls)
        yield [
            [retired if baseline_calls else Sample.of_share(before, size), Sample.of_share(after, size)]
            for before, after, size in zip(old, new, sizes, strict=True)
        ]


def pass_rate_verdict(old: Sample, new: Sample) -> Verdict:
    return release_differences([(old, new)])[0].verdict


def false_verdicts_on_everything(runs: int, *, sampled: bool, up_to: int = 2000) -> float:
    """Identical versions with a pass rate, ten other rates and ten skewed scores. Being independent, each adds risk."""
    random, rates = np.random.default_rng(SEED), [0.7, *np.linspace(0.5, 0.99, 10)]

    def version() -> list[list[Sample]]:
        """By look, then by measure."""
        values = np.hstack([random.random((up_to, len(rates))) < rates, random.beta(2, 0.4, (up_to, 10))])
        weights = np.broadcast_to(random.choice([1, 10] if sampled else [1], (up_to, 1)), values.shape)
        terms = [np.ones_like(values), weights, weights**2, weights * values, weights * values**2]
        sums = np.stack(terms, axis=-1).cumsum(axis=0)[LOOK_EVERY - 1 :: LOOK_EVERY]
        return [[Sample(*each) for each in look] for look in sums.tolist()]

    def is_false(old: list[Sample], new: list[Sample]) -> bool:
        passes, *others = release_differences(list(zip(old, new, strict=True)))
        return release_verdict(passes, others) != ReleaseVerdict.NO_CLEAR_DIFFERENCE

    return fmean(any(map(is_false, version(), version())) for _ in range(runs))


def false_verdicts(failure_rate: float, runs: int, *, baseline_calls: int = 0) -> float:
    return fmean(
        any(pass_rate_verdict(*sides) in (Verdict.BETTER, Verdict.WORSE) for sides in run)
        for run in looks((failure_rate, failure_rate), 5000, runs, baseline_calls=baseline_calls)
    )


def false_verdicts_of_a_z_test(failure_rate: float, runs: int) -> float:
    critical = norm.isf(ALPHA / 2)

    def significant(old: Sample, new: Sample) -> bool:
        rate = (old + new).mean
        return abs(new.mean - old.mean) > critical * math.sqrt(2 * rate * (1 - rate) / old.count)

    return fmean(any(significant(*sides) for sides in run) for run in looks((failure_rate, failure_rate), 5000, runs))


def power(before: float, after: float, up_to: int, runs: int) -> float:
    return fmean(
        any(pass_rate_verdict(*sides) == Verdict.WORSE for sides in run) for run in looks((before, after), up_to, runs)
    )


def report_audits(runs: int) -> Iterator[bool]:
    steady = {
        f"{rate:.0%} fail, {labels} labels": [Stage(COHORT_CALLS, rate, labels)]
        for rate in (0.02, 0.08, 0.3)
        for labels in (40, 100)
    }
    first, half = Stage(COHORT_CALLS, 0.08, 100), Stage(COHORT_CALLS, 0.08, 50)
    changing = {
        "A cohort of 300 calls": [Stage(300, 0.08, 100)],
        "The threshold moves after the labels": [first, Stage(0, 0, 0, STRICTER_THRESHOLD)],
        "The threshold moves halfway": [half, Stage(0, 0, 50, STRICTER_THRESHOLD)],
        "The calls double after the labels": [first, Stage(COHORT_CALLS, 0.08, 0)],
        "The calls double, and 30% of the new ones fail": [first, Stage(COHORT_CALLS, 0.3, 0)],
        "The same, halfway through the labels": [half, Stage(COHORT_CALLS, 0.3, 50)],
        "The calls double, and the judge's false alarms double on the new ones": [
            first,
            Stage(COHORT_CALLS, 0.08, 0, specificity=0.84),
        ],
    }
    print("| Audit | Covers the truth | Error, audited | Error, judged | Width |\n|---|---|---|---|---|")
    for name, stages in (steady | changing).items():
        found = audit(stages, runs)
        points = " | ".join(f"{100 * each:.1f}" for each in (found.error, found.judged_error, found.width))
        print(f"| {name} | {found.coverage:.1%} | {points} |")
        # The last row breaks the audit's one assumption, to show what that costs, and has no target.
        is_fair = all(stage.specificity == SPECIFICITY for stage in stages)
        yield (found.coverage >= LEAST_COVERAGE or not is_fair) and (stages != [first] or found.error <= MOST_ERROR)


def report_releases(runs: int) -> Iterator[bool]:
    print("\n| Identical versions | Called better or worse | With a retired baseline of 1,000 | A plain z-test |")
    print("|---|---|---|---|")
    for rate in (0.02, 0.1, 0.3, 0.5):
        both, retired = false_verdicts(rate, runs), false_verdicts(rate, runs, baseline_calls=1000)
        print(f"| {rate:.0%} fail | {both:.1%} | {retired:.1%} | {false_verdicts_of_a_z_test(rate, runs):.1%} |")
        yield max(both, retired) <= MOST_FALSE_VERDICTS
    print("\n| Identical versions, 21 measures | Any false verdict |\n|---|---|")
    for name, sampled in (("Every call scored", False), ("Half of the calls weigh ten times as much", True)):
        print(f"| {name} | {(found := false_verdicts_on_everything(math.ceil(runs / 2), sampled=sampled)):.1%} |")
        yield found <= MOST_FALSE_VERDICTS
    print("\n| Failures rise | Calls a version | Found |\n|---|---|---|")
    for before, after, calls in ((0.1, 0.2, 500), (0.1, 0.3, 150), (0.1, 0.15, 2000)):
        found = power(before, after, calls, runs)
        print(f"| {before:.0%} to {after:.0%} | {calls:,} | {found:.1%} |")
        yield found >= LEAST_POWER or after != 0.2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="for each row (default: 2000)")
    runs = parser.parse_args().runs
    if runs < 1:
        parser.error("--runs must be at least 1")
    if not all([*report_audits(runs), *report_releases(runs)]):
        sys.exit("A figure misses its target.")


def _root_mean_square(errors: list[float]) -> float:
    return math.sqrt(fmean(error**2 for error in errors))


if __name__ == "__main__":
    main()
