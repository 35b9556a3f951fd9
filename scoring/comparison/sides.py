"""The two sets of calls that a comparison weighs, counted from the rollups."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from cohorts.models import Cohort
from scoring.facets import Facet, release_facet
from scoring.insights.periods import ALL_HISTORY, Period
from scoring.insights.rollups import totals
from scoring.statistics.samples import Sample, pooled
from scoring.statistics.sequential import MIN_CALLS


class Yardstick(NamedTuple):
    """What results were judged by. Only results that share one are compared."""

    rubric_version: int
    judge: str
    model: str


class Batch(NamedTuple):
    """The results of one agent version under one yardstick."""

    agent: str
    version: str
    yardstick: Yardstick

    @property
    def facet(self) -> str:
        return release_facet(self.agent, self.version, *self.yardstick)


@dataclass(frozen=True)
class Side:
    """Each batch's sample says which of its calls passed."""

    name: str
    batches: dict[Batch, Sample]
    period: Period = ALL_HISTORY

    @property
    def passes(self) -> Sample:
        return pooled(self.batches.values())

    def under(self, yardstick: Yardstick | None) -> "Side":
        kept = {batch: sample for batch, sample in self.batches.items() if batch.yardstick == yardstick}
        return Side(self.name, kept, self.period)


def batches_of(cohort: Cohort, period: Period = ALL_HISTORY) -> dict[Batch, Sample]:
    batches: dict[Batch, Sample] = defaultdict(Sample)
    for parts, total in totals(cohort, [Facet.RELEASE_STANDING], period).of(Facet.RELEASE_STANDING).items():
        agent, version, rubric_version, judge, model, chance, standing = parts
        passed = float(standing) >= cohort.pass_threshold
        batch = Batch(agent, version, Yardstick(int(rubric_version), judge, model))
        batches[batch] += Sample.of(passed, count=total.calls, weight=1 / float(chance))
    return dict(batches)


def version_side(batches: dict[Batch, Sample], agent: str | None, version: str) -> Side:
    """With no agent, that version of every agent."""
    own = {batch: sample for batch, sample in of_agent(batches, agent).items() if batch.version == version}
    return Side(f"version {version}", own)


def of_agent(batches: dict[Batch, Sample], agent: str | None) -> dict[Batch, Sample]:
    return {batch: sample for batch, sample in batches.items() if agent in (None, batch.agent)}


def shared_yardstick(sides: Iterable[Side]) -> Yardstick | None:
    """The newest rubric with enough calls on both sides, or else the yardstick that comes closest."""
    sides = list(sides)

    def merit(yardstick: Yardstick) -> tuple[int, int, int, Yardstick]:
        counts = [side.under(yardstick).passes.count for side in sides]
        return yardstick.rubric_version if min(counts) >= MIN_CALLS else 0, min(counts), counts[-1], yardstick

    return max({batch.yardstick for side in sides for batch in side.batches}, key=merit, default=None)
