"""Each agent's releases, each against the version before it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from cohorts.calls.models import AgentVersion
from cohorts.models import Cohort
from scoring.comparison.sides import Batch, Side, Yardstick, batches_of, shared_yardstick, version_side
from scoring.facets import Facet
from scoring.insights.periods import Period
from scoring.insights.rollups import totals
from scoring.models import Result
from scoring.statistics.samples import Sample
from scoring.statistics.sequential import MIN_CALLS, Difference, Verdict, difference

# A version with no call for this long, while the cohort has had others, was rolled back.
RETIRED_AFTER = timedelta(days=3)


@dataclass(frozen=True)
class Contest:
    """Two sides, cut down to the results that share a yardstick."""

    baseline: Side
    candidate: Side
    yardstick: Yardstick | None
    left_out: int
    outcome: Difference

    @property
    def summary(self) -> str:
        old, new = self.baseline, self.candidate
        if self.outcome.verdict == Verdict.NOT_ENOUGH_DATA:
            return (
                f"A verdict needs {MIN_CALLS} calls a side under the same rubric and judge: "
                f"there are {old.passes.count:,} for {old.name} and {new.passes.count:,} for {new.name}."
            )
        ending = "" if self.outcome.verdict != Verdict.NO_CLEAR_DIFFERENCE else ", which chance alone could explain"
        return (
            f"The pass rate is {new.passes.mean:.1%} for {new.name}, "
            f"against {old.passes.mean:.1%} for {old.name}{ending}."
        )


@dataclass(frozen=True)
class Version:
    agent: str
    name: str
    first_call_at: datetime
    side: Side


@dataclass(frozen=True)
class Release:
    baseline: Version
    candidate: Version
    contest: Contest


@dataclass(frozen=True)
class WorseRelease:
    agent: str
    baseline: str
    candidate: str
    summary: str


def contest(baseline: Side, candidate: Side) -> Contest:
    yardstick = shared_yardstick([baseline, candidate])
    old, new = baseline.under(yardstick), candidate.under(yardstick)
    left_out = baseline.passes.count + candidate.passes.count - old.passes.count - new.passes.count
    return Contest(old, new, yardstick, left_out, difference(old.passes, new.passes))


def scored_versions(cohort: Cohort, batches: dict[Batch, Sample]) -> dict[str, list[Version]]:
    """By agent, oldest first."""
    own: dict[tuple[str, str], dict[Batch, Sample]] = defaultdict(dict)
    for batch, sample in batches.items():
        own[batch.agent, batch.version][batch] = sample
    seen = AgentVersion.objects.filter(workspace=cohort.workspace_id, agent__in={agent for agent, _ in own})
    versions = defaultdict(list)
    for row in seen.exclude(version="").order_by("first_call_at", "version"):
        if found := own.get((row.agent, row.version)):
            side = version_side(found, row.agent, row.version)
            versions[row.agent].append(Version(row.agent, row.version, row.first_call_at, side))
    return dict(versions)


def latest_releases(versions: dict[str, list[Version]], *, limit: int) -> list[Release]:
    pairs = sorted(_successions(versions), key=lambda pair: pair[1].first_call_at, reverse=True)
    return [Release(old, new, contest(old.side, new.side)) for old, new in pairs[:limit]]


def worse_releases(cohort: Cohort) -> list[WorseRelease]:
    """Each agent whose newest version is still in use and clearly worse than the one before. Reads only rollups.

    A version with too few calls for a verdict is passed over, so a trial call neither hides nor ends a regression.
    """
    worse = []
    for agent, versions in scored_versions(cohort, batches_of(cohort)).items():
        for old, new in pairwise([each for each in versions if each.side.passes.count >= MIN_CALLS][-2:]):
            found = contest(old.side, new.side)
            if found.outcome.verdict == Verdict.WORSE and _is_in_use(cohort, new):
                summary = f"{agent or 'The agent'} got worse: t{found.summary[1:]}"
                worse.append(WorseRelease(agent, old.name, new.name, summary))
    return worse


def _successions(versions: dict[str, list[Version]]) -> Iterator[tuple[Version, Version]]:
    """A version's baseline is the last one before it with enough calls, if there is any such."""
    for own in versions.values():
        established = None
        for old, new in pairwise(own):
            established = old if old.side.passes.count >= MIN_CALLS else established
            yield established or old, new


def _is_in_use(cohort: Cohort, version: Version) -> bool:
    times = Result.objects.filter(cohort=cohort).order_by("-call_time").values_list("call_time", flat=True)
    if (latest := times.first()) is None:
        return False
    recent = totals(cohort, [Facet.RELEASE], Period(start=latest - RETIRED_AFTER)).of(Facet.RELEASE)
    return any(parts[:2] == (version.agent, version.name) for parts in recent)
