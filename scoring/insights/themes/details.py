"""All about one theme: where it happens, in which versions, in which ways, and calls that show it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field

from scoring.insights.themes.examples import ThemeExample, examples_from, examples_of
from scoring.insights.themes.figures import ListedTheme, listed
from scoring.insights.themes.history import around_the_mark
from scoring.insights.themes.rates import Rates, pooled_stretch
from scoring.results.facets import Facet
from scoring.results.percentages import mean_percent, percent
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.rollups import totals
from scoring.results.themes.models import SHOWN_FROM, Occurrence, Theme
from scoring.statistics.shifts import comparable

LATEST_READ = 500
MOST_NAMED, MOST_VARIANTS, MOST_VERSIONS = 8, 20, 12
RELATED_FROM = 1 / 3


class ThemePart(BaseModel):
    name: str
    share: float = Field(description=f"Of the theme's latest {LATEST_READ} failures, as a percentage.")


class ThemeVariant(BaseModel):
    id: UUID
    share: float
    example: ThemeExample


class ThemeVersion(BaseModel):
    agent: str
    agent_version: str
    first_call_at: datetime
    scored: int
    calls: int
    share: float


class MarkedFix(BaseModel):
    """The calls on either side of `fix_marked_at` that were judged alike."""

    calls_before: int
    calls_since: int
    share_before: float | None
    share_since: float | None


class MergedTheme(BaseModel):
    id: UUID
    title: str


class RelatedTheme(MergedTheme):
    share: float = Field(description="Of this theme's latest calls, the percentage that are in that one too.")


class ThemeDetails(ListedTheme):
    steps: list[ThemePart] = Field(description="Where in the flow it happens.")
    tools: list[ThemePart]
    findings: list[ThemePart] = Field(description="The criteria, metrics and tags that it accounts for.")
    versions: list[ThemeVersion] = Field(description="The latest of each agent that has it, whatever the period.")
    marked_fix: MarkedFix | None
    variants: list[ThemeVariant] = Field(description="The ways in which it happens. Any can be split off.")
    merged: list[MergedTheme]
    related: list[RelatedTheme] = Field(description="Themes that share many of its calls, and so perhaps its cause.")
    examples: list[ThemeExample]


def details_of(theme: Theme, period: Period = ALL_HISTORY) -> ThemeDetails:
    found, rates = totals(theme.cohort, [Facet.THEME, Facet.GROUPED], period), Rates(theme.cohort, [theme])
    within = theme.occurrences.filter(period.contains("call_time")).order_by("-call_time")
    latest = list(within.values_list("pk", "result", "variant", "step", "tool", "effects", named=True)[:LATEST_READ])
    by_variant = defaultdict(list)
    for row in latest:
        by_variant[row.variant].append(row.pk)
    commonest = sorted(by_variant.items(), key=lambda pair: -len(pair[1]))[:MOST_VARIANTS]
    shown = examples_from([ids[0] for _, ids in commonest])

    def parts(names: Iterable[str]) -> list[ThemePart]:
        counts = Counter(filter(None, names)).most_common(MOST_NAMED)
        return [ThemePart(name=name, share=percent(count / len(latest))) for name, count in counts]

    return ThemeDetails(
        **dict(listed(theme, found.get(Facet.THEME, str(theme.pk)), found.get(Facet.GROUPED))),
        steps=parts(row.step for row in latest),
        tools=parts(row.tool for row in latest),
        findings=parts(name for row in latest for name in row.effects),
        versions=_versions(theme, rates),
        marked_fix=_marked_fix(theme, rates),
        variants=[
            ThemeVariant(id=variant, share=percent(len(ids) / len(latest)), example=shown[ids[0]])
            for variant, ids in commonest
            if ids[0] in shown
        ],
        merged=[MergedTheme(id=each.pk, title=each.title) for each in theme.merged.select_related("typical")],
        related=_related(theme, {row.result for row in latest}),
        examples=examples_of(theme, period=period),
    )


def _related(theme: Theme, result_ids: set[UUID]) -> list[RelatedTheme]:
    others = Occurrence.objects.filter(result__in=result_ids).exclude(theme=theme).values_list("result", "theme")
    shared = Counter(theme_id for _, theme_id in set(others)).most_common(MOST_NAMED)
    counts = {pk: count for pk, count in shared if count >= max(SHOWN_FROM, RELATED_FROM * len(result_ids))}
    themes = Theme.objects.titled().in_bulk(counts)
    return [
        RelatedTheme(id=pk, title=themes[pk].title, share=percent(count / len(result_ids)))
        for pk, count in counts.items()
    ]


def _versions(theme: Theme, rates: Rates) -> list[ThemeVersion]:
    versions = [each for each in rates.by_version(theme) if each.version and each.sample.count]
    agents = {each.agent for each in versions if each.calls}
    return [
        ThemeVersion(
            agent=each.agent,
            agent_version=each.version,
            first_call_at=each.first_call_at,
            scored=each.sample.count,
            calls=each.calls,
            share=percent(each.sample.mean),
        )
        for each in versions
        if each.agent in agents
    ][-MOST_VERSIONS:]


def _marked_fix(theme: Theme, rates: Rates) -> MarkedFix | None:
    if not (periods := around_the_mark(theme.fix_marked_at, list(theme.shifts.all()))):
        return None
    stretches = (pooled_stretch(rates.by_version(theme, period)) for period in periods)
    before, since = (rate.every for rate in comparable(*stretches))
    return MarkedFix(
        calls_before=before.count,
        calls_since=since.count,
        share_before=mean_percent(before),
        share_since=mean_percent(since),
    )
