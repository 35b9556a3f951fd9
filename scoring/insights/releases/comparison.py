"""Two sides, tested on everything at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from cohorts.models import Cohort
from scoring.insights.releases.sides import Side, shared_judging, totals_of
from scoring.insights.releases.topics import KINDS, KINDS_WITH_NAMES, PASS_RATE, Kind, Topic, Topics
from scoring.judge.text import listed, quoted
from scoring.results.facets import Facet, JudgedBy
from scoring.results.rollups import Totals
from scoring.results.themes.models import SHOWN_FROM, Theme
from scoring.statistics.releases import ReleaseVerdict, release_differences, release_verdict
from scoring.statistics.samples import Sample
from scoring.statistics.sequential import MIN_CALLS, Difference, Verdict

NAMED_IN_A_SUMMARY = 3


@dataclass(frozen=True)
class Change:
    topic: Topic
    label: str
    theme: Theme | None
    baseline: Sample
    candidate: Sample
    outcome: Difference

    @property
    def is_clear(self) -> bool:
        return self.outcome.verdict in (Verdict.BETTER, Verdict.WORSE)

    @property
    def size(self) -> float:
        return abs(self.outcome.interval.estimate) if self.outcome.interval else -1


@dataclass(frozen=True)
class Comparison:
    """The sides are cut down to the results that share a rubric and a judge. `others` has the largest changes first."""

    baseline: Side
    candidate: Side
    totals: tuple[Totals, Totals]
    judged_by: JudgedBy | None
    left_out: int
    passes: Change
    others: list[Change]

    @cached_property
    def verdict(self) -> ReleaseVerdict:
        return release_verdict(self.passes.outcome, [each.outcome for each in self.others])

    def that_got(self, verdict: Verdict) -> list[Change]:
        return [each for each in self.others if each.outcome.verdict == verdict]

    @property
    def summary(self) -> str:
        """It never opens on a pass rate that stayed, if something else moved."""
        if self.passes.is_clear:
            return " ".join([self._pass_rates, *self.movers])
        return " ".join([*self.movers, self._pass_rates])

    @property
    def movers(self) -> list[str]:
        """A sentence for what got worse, and one for what got better."""
        found = ((verdict, self.that_got(verdict)) for verdict in (Verdict.WORSE, Verdict.BETTER))
        return [f"Clearly {verdict}: {_named(changes)}." for verdict, changes in found if changes]

    @property
    def _pass_rates(self) -> str:
        old, new, verdict = self.passes.baseline, self.passes.candidate, self.passes.outcome.verdict
        if verdict == Verdict.NOT_ENOUGH_DATA:
            subject = "A verdict" if self.verdict == ReleaseVerdict.NOT_ENOUGH_DATA else "The pass rate"
            return (
                f"{subject} needs {MIN_CALLS} calls a side under the same rubric and judge: "
                f"there are {old.count:,} for {self.baseline.name} and {new.count:,} for {self.candidate.name}."
            )
        ending = "" if self.passes.is_clear else ", which chance alone could explain"
        return (
            f"The pass rate is {new.mean:.1%} for {self.candidate.name}, "
            f"against {old.mean:.1%} for {self.baseline.name}{ending}."
        )


def compare(cohort: Cohort, pairs: Sequence[tuple[Side, Side]]) -> list[Comparison]:
    """Reads only rollups, in a number of queries that does not grow with the pairs."""
    judgings = [shared_judging(pair) for pair in pairs]
    cut = [(old.under(judged_by), new.under(judged_by)) for (old, new), judged_by in zip(pairs, judgings, strict=True)]
    found = totals_of(cohort, [side for pair in cut for side in pair], KINDS + KINDS_WITH_NAMES)
    seen = {pk for each in found for (pk,) in each.of(Facet.THEME)}
    themes = cohort.themes.filter(pk__in=seen, calls__gte=SHOWN_FROM, ignored=False, merged_into=None).titled()
    topics = Topics(cohort, {str(theme.pk): theme for theme in themes})
    comparisons = []
    for whole, sides, judged_by, *totals in zip(pairs, cut, judgings, found[::2], found[1::2], strict=True):
        passes, *others = _changes(topics, *totals)
        left_out = sum(side.calls for side in whole) - sum(side.calls for side in sides)
        others.sort(key=lambda each: (not each.is_clear, -each.size))
        comparisons.append(Comparison(*sides, (totals[0], totals[1]), judged_by, left_out, passes, others))
    return comparisons


def _changes(topics: Topics, old: Totals, new: Totals) -> list[Change]:
    """The pass rate comes first."""
    every = [PASS_RATE, *sorted({*topics.found_in(old), *topics.found_in(new)})]
    samples = [(topics.sample(topic, old), topics.sample(topic, new)) for topic in every]
    return [
        Change(topic, topics.label(topic), topics.themes.get(topic.name), *pair, outcome)
        for topic, pair, outcome in zip(every, samples, release_differences(samples), strict=True)
    ]


def _named(changes: list[Change]) -> str:
    """A fault is named as its rate, or it would be the fault that got better."""
    names = [
        {
            Kind.OVERALL: f"the {each.label.lower()}",
            Kind.METRIC: each.label.lower(),
            Kind.STEP: f"the step {quoted(each.label)}",
            Kind.CRITERION: quoted(each.label),
        }.get(each.topic.kind, f"the rate of {quoted(each.label)}")
        for each in sorted(changes, key=lambda each: list(Kind).index(each.topic.kind))
    ]
    if len(names) > NAMED_IN_A_SUMMARY + 1:
        names[NAMED_IN_A_SUMMARY:] = [f"{len(names) - NAMED_IN_A_SUMMARY} more"]
    return listed(names)
