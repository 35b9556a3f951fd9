"""Each agent's releases, each against the version before it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from django.db.models import QuerySet
from django.utils import timezone

from cohorts.calls.agents import agent_name
from cohorts.calls.models import AgentVersion
from cohorts.models import Cohort
from scoring.insights.releases.sides import Batch, Side, batches_of, shared_judging, version_side
from scoring.models import Result
from scoring.results.facets import Facet, JudgedBy
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.rollups import totals
from scoring.statistics.samples import Sample
from scoring.statistics.sequential import MIN_CALLS, Difference, Verdict, difference

# A version with no call for this long, while the cohort has had others, was rolled back.
RETIRED_AFTER = timedelta(days=3)


@dataclass(frozen=True)
class Comparison:
    """Two sides, cut down to the results that share a rubric and a judge."""

    baseline: Side
    candidate: Side
    judged_by: JudgedBy | None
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
    comparison: Comparison


@dataclass(frozen=True)
class WorseRelease:
    agent: str
    baseline: str
    candidate: str
    summary: str


def compare(baseline: Side, candidate: Side) -> Comparison:
    judged_by = shared_judging([baseline, candidate])
    old, new = baseline.under(judged_by), candidate.under(judged_by)
    left_out = baseline.passes.count + candidate.passes.count - old.passes.count - new.passes.count
    return Comparison(old, new, judged_by, left_out, difference(old.passes, new.passes))


def scored_versions(cohort: Cohort, batches: dict[Batch, Sample]) -> dict[str, list[Version]]:
    """By agent, oldest first."""
    own: dict[tuple[str, str], dict[Batch, Sample]] = defaultdict(dict)
    for batch, sample in batches.items():
        own[batch.agent, batch.version][batch] = sample
    versions = defaultdict(list)
    for row in _seen_versions(cohort, {agent for agent, _ in own}):
        if found := own.get((row.agent, row.version)):
            side = version_side(found, row.agent, row.version)
            versions[row.agent].append(Version(row.agent, row.version, row.first_call_at, side))
    return dict(versions)


def latest_releases(versions: dict[str, list[Version]], *, limit: int) -> list[Release]:
    pairs = sorted(_successions(versions), key=lambda pair: pair[1].first_call_at, reverse=True)
    return [Release(old, new, compare(old.side, new.side)) for old, new in pairs[:limit]]


def worse_releases(cohort: Cohort) -> list[WorseRelease]:
    """Each agent whose newest version is still in use and clearly worse than the one before. Reads only rollups.

    A version with too few calls for a verdict is passed over, so a trial call neither hides nor ends a regression.
    """
    pairs = list(_current_pairs(cohort))
    batches = batches_of(cohort, Period(start=min(old.first_call_at for old, _ in pairs))) if pairs else {}
    worse = []
    for old, new in pairs:
        found = compare(*(version_side(batches, each.agent, each.version) for each in (old, new)))
        if found.outcome.verdict == Verdict.WORSE:
            summary = f"{agent_name(new.agent, cohort.workspace) or 'The agent'} got worse: t{found.summary[1:]}"
            worse.append(WorseRelease(new.agent, old.version, new.version, summary))
    return worse


def _successions(versions: dict[str, list[Version]]) -> Iterator[tuple[Version, Version]]:
    """A version's baseline is the last one before it with enough calls, if there is any such."""
    for own in versions.values():
        established = None
        for old, new in pairwise(own):
            established = old if old.side.passes.count >= MIN_CALLS else established
            yield established or old, new


def _current_pairs(cohort: Cohort) -> Iterator[tuple[AgentVersion, AgentVersion]]:
    times = Result.objects.filter(cohort=cohort, call_time__lte=timezone.now()).order_by("-call_time")
    if (latest := times.values_list("call_time", flat=True).first()) is None:
        return
    calls, in_use = _calls_by_version(cohort, ALL_HISTORY), _calls_by_version(cohort, Period(latest - RETIRED_AFTER))
    established = defaultdict(list)
    for row in _seen_versions(cohort, {agent for agent, _ in in_use}):
        if calls[row.agent, row.version] >= MIN_CALLS:
            established[row.agent].append(row)
    for own in established.values():
        yield from ((old, new) for old, new in pairwise(own[-2:]) if (new.agent, new.version) in in_use)


def _calls_by_version(cohort: Cohort, period: Period) -> Counter[tuple[str, str]]:
    calls: Counter[tuple[str, str]] = Counter()
    for (agent, version, *_), total in totals(cohort, [Facet.RELEASE], period).of(Facet.RELEASE).items():
        calls[agent, version] += total.calls
    return calls


def _seen_versions(cohort: Cohort, agents: set[str]) -> QuerySet[AgentVersion]:
    seen = AgentVersion.objects.filter(workspace=cohort.workspace_id, agent__in=agents)
    return seen.exclude(version="").order_by("first_call_at", "version")
