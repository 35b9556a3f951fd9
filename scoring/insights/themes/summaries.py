"""A theme's row in a list: its figures, with a trend and a line from one of its calls."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import connection

from cohorts.models import Cohort
from scoring.insights.themes.figures import ListedTheme, themes_of, to_fix_first
from scoring.insights.themes.trend import Bar, Trends
from scoring.results.periods import Period
from scoring.results.scopes import WHOLE, Scope

FIRST_TO_FIX = 3
# A row's bars name no day, so they take the days that are quickest to read.
UTC = ZoneInfo("UTC")
LATEST = """
    SELECT wanted, step, reason FROM unnest(%s::uuid[]) wanted, LATERAL (
        SELECT step, reason FROM themes_occurrence WHERE theme_id = wanted AND call_time >= %s AND call_time < %s
        ORDER BY call_time DESC LIMIT 20
    ) latest
"""


@dataclass(frozen=True)
class ThemeSummary:
    theme: ListedTheme
    bars: list[Bar]
    reason: str
    # Only where most of its latest calls agree on one.
    step: str


def summaries(
    cohort: Cohort, themes: Sequence[ListedTheme], period: Period, scope: Scope = WHOLE
) -> list[ThemeSummary]:
    if not themes:
        return []
    steps: dict[UUID, Counter[str]] = defaultdict(Counter)
    reasons: dict[UUID, Counter[str]] = defaultdict(Counter)
    with connection.cursor() as cursor:
        cursor.execute(LATEST, [[each.id for each in themes], period.start, period.end])
        for theme_id, step, reason in cursor:
            steps[theme_id][step] += 1
            reasons[theme_id][reason] += 1
    trends = Trends(cohort, period, UTC, scope)
    return [
        ThemeSummary(
            theme,
            trends.of(theme.id),
            reason=max(reasons[theme.id], key=reasons[theme.id].__getitem__, default=""),
            step=next((step for step, count in steps[theme.id].items() if 2 * count > steps[theme.id].total()), ""),
        )
        for theme in themes
    ]


def fix_these_first(cohort: Cohort, period: Period, scope: Scope = WHOLE) -> dict[str, object]:
    """The context of the overview's first card."""
    themes = to_fix_first(themes_of(cohort, period, scope=scope))
    return {"first_themes": summaries(cohort, themes[:FIRST_TO_FIX], period, scope), "themes_to_fix": len(themes)}
