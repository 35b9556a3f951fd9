"""A theme's rate in each agent version, from the rollups."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from uuid import UUID

from cohorts.calls.models import AgentVersion
from cohorts.models import Cohort
from cohorts.rubric import Rubric
from scoring.insights.themes.findings import TOOL
from scoring.results.facets import Facet, JudgedBy
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.rollups import Total, Totals, totals_by_release
from scoring.results.themes.models import Theme, Variant
from scoring.statistics.samples import Sample
from scoring.statistics.shifts import Rate, Stretch, joined

KINDS = (Facet.THEME, Facet.GROUPED, Facet.UNCHECKED)


@dataclass(frozen=True)
class VersionRate:
    agent: str
    version: str
    first_call_at: datetime
    calls: int
    stretch: Stretch

    @property
    def sample(self) -> Sample:
        """Of every call on which the theme could be found, however it was judged."""
        return sum(self.stretch.values(), Rate()).every


class Rates:
    """Reads each period once, however many of the themes are asked about."""

    def __init__(self, cohort: Cohort, themes: Collection[Theme]) -> None:
        self._rubric = cache(cohort.rubric_at)
        self._totals = cache(lambda period: totals_by_release(cohort, KINDS, period))
        self._sources = _sources_of(themes)
        agents = {agent for agent, _, _ in self._totals(ALL_HISTORY)}
        seen = AgentVersion.objects.filter(workspace=cohort.workspace_id, agent__in=agents)
        self._began = {(each.agent, each.version): each.first_call_at for each in seen}

    def by_version(self, theme: Theme, period: Period = ALL_HISTORY) -> list[VersionRate]:
        """Oldest first. Calls with no version are there too, under an empty one."""
        stretches: dict[tuple[str, str], list[Stretch]] = defaultdict(list)
        calls: dict[tuple[str, str], int] = defaultdict(int)
        for (agent, version, judged_by), found in self._totals(period).items():
            calls[agent, version] += found.get(Facet.THEME, str(theme.pk)).calls
            stretches[agent, version].append(self._stretch(theme, judged_by, found))
        rates = [
            VersionRate(*release, began, calls[release], joined(own))
            for release, own in stretches.items()
            if (began := self._began.get(release))
        ]
        return sorted(rates, key=lambda each: (each.first_call_at, each.version))

    def _stretch(self, theme: Theme, judged_by: JudgedBy, found: Totals) -> Stretch:
        """An edit of the rubric that leaves the theme's own checks alone does not part the calls on either side."""
        sources, rubric = self._sources[theme.pk], self._rubric(judged_by.rubric_version)
        checks = tuple(_check(source, rubric) for source in sources)
        hits, grouped = found.get(Facet.THEME, str(theme.pk)), found.get(Facet.GROUPED)
        if not grouped.calls or all(check is None for check in checks):
            return {}
        unchecked = max((found.get(Facet.UNCHECKED, source) for source in sources), key=lambda each: each.calls)
        judging = judged_by.judge, judged_by.model, judged_by.judge_version, rubric.context, checks
        return {judging: Rate(share_of(hits, grouped), share_of(hits, grouped, unchecked))}


def share_of(hits: Total, calls: Total, left_out: Total = Total()) -> Sample:  # noqa: B008
    count, weight = calls.calls - left_out.calls, float(calls.weight - left_out.weight)
    if count <= 0:
        return Sample()
    total = min(weight, float(hits.weight))
    return Sample(count, weight, float(calls.squared_weight - left_out.squared_weight), total, total)


def pooled_stretch(rates: Iterable[VersionRate]) -> Stretch:
    return joined(each.stretch for each in rates)


def _sources_of(themes: Collection[Theme]) -> dict[UUID, list[str]]:
    sources = {theme.pk: {theme.source} for theme in themes}
    homes = [*sources, *Theme.objects.filter(merged_into__in=themes).values_list("pk", flat=True)]
    rows = Variant.objects.filter(theme__in=homes).values_list("theme", "theme__merged_into", "source")
    for home, merged_into, source in rows.distinct():
        sources.get(merged_into or home, set()).add(source)
    return {pk: sorted(own) for pk, own in sources.items()}


def _check(source: str, rubric: Rubric) -> Hashable | None:
    """All of the rubric that decides whether a call gets a finding from this source. None if none can."""
    kind, _, name = source.partition(":")
    if kind == "criterion":
        return next((repr((each.question, each.examples)) for each in rubric.criteria if each.key == name), None)
    if kind == "metric":
        return next((each.threshold for each in rubric.metrics if each.name == name), None)
    if kind == "tag":
        return rubric.step_prompt if rubric.step_review or name in rubric.critical_tags else None
    if kind == TOOL:
        # Any criterion or metric may blame a tool, but one that only watches is never the first to.
        criteria = (repr(each.question) for each in rubric.criteria if each.weight or each.critical)
        return frozenset([*criteria, *((each.name, each.threshold) for each in rubric.metrics)])
    return ""
