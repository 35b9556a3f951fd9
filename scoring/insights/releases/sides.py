"""The two sets of calls that a comparison weighs, counted from the rollups."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from cohorts.models import Cohort
from scoring.results.facets import Facet, JudgedBy, release_facet
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.rollups import totals
from scoring.statistics.samples import Sample, pooled
from scoring.statistics.sequential import MIN_CALLS
from scoring.statistics.threshold import passes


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
    """Each batch's sample says which of its calls passed."""

    name: str
    batches: dict[Batch, Sample]
    period: Period = ALL_HISTORY

    @property
    def passes(self) -> Sample:
        return pooled(self.batches.values())

    def under(self, judged_by: JudgedBy | None) -> "Side":
        kept = {batch: sample for batch, sample in self.batches.items() if batch.judged_by == judged_by}
        return Side(self.name, kept, self.period)


def batches_of(cohort: Cohort, period: Period = ALL_HISTORY) -> dict[Batch, Sample]:
    batches: dict[Batch, Sample] = defaultdict(Sample)
    for parts, total in totals(cohort, [Facet.RELEASE_STANDING], period).of(Facet.RELEASE_STANDING).items():
        agent, version, rubric_version, judge, model, chance, standing = parts
        passed = passes(float(standing), cohort.pass_threshold)
        batch = Batch(agent, version, JudgedBy.read(rubric_version, judge, model))
        batches[batch] += Sample.of(passed, count=total.calls, weight=1 / float(chance))
    return dict(batches)


def version_side(batches: dict[Batch, Sample], agent: str | None, version: str) -> Side:
    """With no agent, that version of every agent."""
    own = {batch: sample for batch, sample in of_agent(batches, agent).items() if batch.version == version}
    return Side(f"version {version}", own)


def of_agent(batches: dict[Batch, Sample], agent: str | None) -> dict[Batch, Sample]:
    return {batch: sample for batch, sample in batches.items() if agent in (None, batch.agent)}


def shared_judging(sides: Iterable[Side]) -> JudgedBy | None:
    """The newest rubric with enough calls on both sides, or else the one that comes closest."""
    sides = list(sides)

    def merit(judged_by: JudgedBy) -> tuple[int, int, int, JudgedBy]:
        counts = [side.under(judged_by).passes.count for side in sides]
        return judged_by.rubric_version if min(counts) >= MIN_CALLS else 0, min(counts), counts[-1], judged_by

    return max({batch.judged_by for side in sides for batch in side.batches}, key=merit, default=None)
