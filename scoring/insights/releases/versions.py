"""Each agent's releases, each against the version before it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from cohorts.calls.agents import agent_name
from cohorts.calls.models import AgentVersion
from cohorts.models import Cohort
from scoring.insights.latest_call import latest_call_time
from scoring.insights.releases.comparison import Comparison, compare
from scoring.insights.releases.sides import Batch, Side, batches_of, version_side
from scoring.results.periods import ALL_HISTORY, Period
from scoring.statistics.sequential import MIN_CALLS, WORTH_FINDING, Verdict

# A version with no call for this long, while the cohort has had others, was rolled back.
RETIRED_AFTER = timedelta(days=3)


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

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.baseline.side, self.candidate.side


@dataclass(frozen=True)
class WorseRelease:
    agent: str
    baseline: str
    candidate: str
    summary: str


def scored_versions(
    cohort: Cohort, batches: dict[Batch, int], period: Period = ALL_HISTORY
) -> dict[str, list[Version]]:
    """By agent, oldest first. `period` is the one that the batches were counted in."""
    own: dict[tuple[str, str], dict[Batch, int]] = defaultdict(dict)
    for batch, calls in batches.items():
        own[batch.agent, batch.version][batch] = calls
    seen = AgentVersion.objects.filter(workspace=cohort.workspace_id, agent__in={agent for agent, _ in own})
    versions = defaultdict(list)
    for row in seen.exclude(version="").order_by("first_call_at", "version"):
        if found := own.get((row.agent, row.version)):
            side = version_side(found, row.agent, row.version, period)
            versions[row.agent].append(Version(row.agent, row.version, row.first_call_at, side))
    return dict(versions)


def latest_releases(versions: dict[str, list[Version]], *, limit: int) -> list[Release]:
    return sorted(_successions(versions), key=lambda each: each.candidate.first_call_at, reverse=True)[:limit]


def worse_releases(cohort: Cohort) -> list[WorseRelease]:
    """Each agent whose newest version is still in use and clearly worse than the one before. Reads only rollups.

    A version with too few calls for a verdict is passed over, so a trial call neither hides nor ends a regression.
    """
    releases, worse = list(_current_releases(cohort)), []
    for release, found in zip(releases, compare(cohort, [each.sides for each in releases]), strict=True):
        if _is_worth_an_alert(found):
            old, new = release.baseline, release.candidate
            agent, summary = agent_name(new.agent, cohort.workspace) or "The agent", found.summary
            if found.passes.outcome.verdict == Verdict.WORSE:
                summary = f"{agent} got worse: t{summary[1:]}"
            else:
                summary = f"{agent} changed with version {new.name}. {summary}"
            worse.append(WorseRelease(new.agent, old.name, new.name, summary))
    return worse


def _is_worth_an_alert(found: Comparison) -> bool:
    """With enough calls, a change of any size is clear."""
    large = (each for each in found.that_got(Verdict.WORSE) if each.size >= WORTH_FINDING)
    return found.passes.outcome.verdict == Verdict.WORSE or any(large)


def _successions(versions: dict[str, list[Version]]) -> Iterator[Release]:
    """A version's baseline is the last one before it with enough calls, if there is any such."""
    for own in versions.values():
        established = None
        for old, new in pairwise(own):
            established = old if old.side.calls >= MIN_CALLS else established
            yield Release(established or old, new)


def _current_releases(cohort: Cohort) -> Iterator[Release]:
    lately = Period(latest_call_time(cohort) - RETIRED_AFTER)
    in_use = {(batch.agent, batch.version) for batch in batches_of(cohort, lately)}
    for own in scored_versions(cohort, batches_of(cohort)).values():
        established = [each for each in own if each.side.calls >= MIN_CALLS]
        yield from (Release(old, new) for old, new in pairwise(established[-2:]) if (new.agent, new.name) in in_use)
