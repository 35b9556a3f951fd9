"""The two sets of calls that a comparison weighs, counted from the rollups."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cohorts.models import Cohort
from scoring.results.facets import Facet, JudgedBy, release_facet
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.rollups import Totals, totals, totals_of_sets
from scoring.results.scopes import Scope
from scoring.statistics.sequential import MIN_CALLS


class Batch(NamedTuple):
    """The results of one agent version under one rubric and judge."""

    agent: str
    version: str
    judged_by: JudgedBy

    @property
    def facet(self) -> str:
        return release_facet(self.agent, self.version, self.judged_by)


@dataclass(frozen=True)
class Side:
    """`batches` holds the number of scored calls in each, and `filters` are those of the list that shows them."""

    name: str
    batches: dict[Batch, int]
    filters: dict[str, str]
    period: Period = ALL_HISTORY

    @property
    def calls(self) -> int:
        return sum(self.batches.values())

    def under(self, judged_by: JudgedBy | None) -> "Side":
        return replace(
            self, batches={each: calls for each, calls in self.batches.items() if each.judged_by == judged_by}
        )


def batches_of(cohort: Cohort, period: Period = ALL_HISTORY) -> dict[Batch, int]:
    found = totals(cohort, [Facet.RELEASE], period).of(Facet.RELEASE)
    return {
        Batch(agent, version, JudgedBy.read(*judging)): total.calls
        for (agent, version, *judging), total in found.items()
    }


def version_side(batches: dict[Batch, int], agent: str | None, version: str, period: Period = ALL_HISTORY) -> Side:
    """With no agent, that version of every agent. `period` is the one that the batches were counted in."""
    own = {batch: calls for batch, calls in _of_agent(batches, agent).items() if batch.version == version}
    return Side(f"version {version}", own, _given(agent=agent, agent_version=version), period)


def period_side(cohort: Cohort, name: str, agent: str | None, period: Period) -> Side:
    since = None if period.start == ALL_HISTORY.start else f"{period.start:%Y-%m-%dT%H:%MZ}"
    until = None if period.end == ALL_HISTORY.end else f"{period.end:%Y-%m-%dT%H:%MZ}"
    return Side(
        name, _of_agent(batches_of(cohort, period), agent), _given(agent=agent, since=since, until=until), period
    )


def shared_judging(sides: Iterable[Side]) -> JudgedBy | None:
    """The newest rubric with enough calls on both sides, or else the one that comes closest."""
    sides = list(sides)

    def merit(judged_by: JudgedBy) -> tuple[int, int, int, JudgedBy]:
        counts = [side.under(judged_by).calls for side in sides]
        return judged_by.rubric_version if min(counts) >= MIN_CALLS else 0, min(counts), counts[-1], judged_by

    return max({batch.judged_by for side in sides for batch in side.batches}, key=merit, default=None)


def totals_of(cohort: Cohort, sides: Sequence[Side], kinds: Collection[Facet]) -> list[Totals]:
    """One statement for each period. Most versions are on a side of two releases, and are read once."""
    keys = [(side.period, frozenset(Scope(*batch) for batch in side.batches)) for side in sides]
    found: dict[tuple[Period, frozenset[Scope]], Totals] = {}
    for period in {period for period, _ in keys}:
        sets = list({scopes for own, scopes in keys if own == period})
        found |= dict(zip([(period, each) for each in sets], totals_of_sets(cohort, kinds, period, sets), strict=True))
    return [found[key] for key in keys]


def _of_agent(batches: dict[Batch, int], agent: str | None) -> dict[Batch, int]:
    return {batch: calls for batch, calls in batches.items() if agent in (None, batch.agent)}


def _given(**filters: str | None) -> dict[str, str]:
    return {name: value for name, value in filters.items() if value}
