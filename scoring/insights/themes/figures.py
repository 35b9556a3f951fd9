"""A cohort's themes with their calls, as the API and the pages list them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from pydantic import BaseModel, Field

from cohorts.models import Cohort
from scoring.insights.embedder import why_ungrouped
from scoring.insights.themes.assignment import waiting
from scoring.insights.themes.findings import Severity
from scoring.results.facets import Facet
from scoring.results.percentages import percent
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.rollups import Total, totals
from scoring.results.scopes import WHOLE, Scope
from scoring.results.themes.models import SHOWN_FROM, Shift, State, Theme

MOST_LISTED = 500
CALLS_WORTH = {Severity.MINOR: 1, Severity.MAJOR: 3, Severity.CRITICAL: 9}


class ThemeShift(BaseModel):
    """A clear change of a theme's rate, with the figures as they stood when the test found it."""

    change: Literal["brought", "fixed", "regressed"]
    agent: str | None = Field(description="Null when it holds for every agent.")
    agent_version: str | None = Field(description="Null when it came with a day and not with a version.")
    since: datetime
    share_before: float
    share_after: float
    calls_before: int
    calls_after: int


class ListedTheme(BaseModel):
    id: UUID
    cohort: UUID
    title: str
    state: Literal["open", "fixed", "regressed", "ignored"]
    severity: Literal["minor", "major", "critical"]
    calls: int
    share: float | None = Field(description="Of the scored calls, as a percentage. It is weighted for sampling.")
    priority: float = Field(description="Its calls, weighted for sampling, times 1, 3 or 9 by severity.")
    source: str = Field(description="`criterion:KEY`, `metric:NAME`, `tag:TAG`, `tool` or `transfer`.")
    brought_by: str | None = Field(description="The agent version with which it clearly rose, if there is one.")
    fixed_at: datetime | None = Field(description="While it is fixed: the first call of the fix.")
    fix_marked_at: datetime | None
    shifts: list[ThemeShift] = Field(description="Oldest first.")

    @property
    def is_to_fix(self) -> bool:
        return self.state in (State.OPEN, State.REGRESSED)


def themes_of(cohort: Cohort, period: Period = ALL_HISTORY, *, scope: Scope = WHOLE) -> list[ListedTheme]:
    """Most calls first. A theme that was fixed in the period is listed even if it has none there."""
    found = totals(cohort, [Facet.THEME, Facet.GROUPED], period, scope=scope, limit=MOST_LISTED + 1)
    counts = {UUID(pk): total for (pk,), total in found.of(Facet.THEME).items()}
    enough = [pk for pk, total in counts.items() if total.calls >= SHOWN_FROM]
    falls = Shift.objects.filter(period.contains("since"), theme=OuterRef("pk"), fell=True)
    just_fixed = Q(Exists(falls), status=State.FIXED)
    shown = Q(pk__in=enough) | (Q(calls__gte=SHOWN_FROM) & (Q(pk__in=counts) | just_fixed))
    themes = cohort.themes.filter(shown, merged_into=None).titled().prefetch_related("shifts")
    rows = [listed(theme, counts.get(theme.pk, Total()), found.get(Facet.GROUPED)) for theme in themes]
    return sorted(rows, key=lambda each: (-each.calls, each.id))


def to_fix_first(themes: Sequence[ListedTheme]) -> list[ListedTheme]:
    return sorted((each for each in themes if each.is_to_fix), key=lambda each: -each.priority)


def listed(theme: Theme, own: Total, grouped: Total) -> ListedTheme:
    shifts = _shifts(theme)
    rises = [each.agent_version for each in shifts if each.change != "fixed"]
    return ListedTheme.model_validate(
        {
            "id": theme.pk,
            "cohort": theme.cohort_id,
            "title": theme.title,
            "state": theme.state.value,
            "severity": Severity(theme.severity).name.lower(),
            "calls": own.calls,
            "share": percent(float(own.weight / grouped.weight)) if grouped.weight else None,
            "priority": round(float(own.weight) * CALLS_WORTH[Severity(theme.severity)], 1),
            "source": theme.source,
            "brought_by": rises[-1] if rises else None,
            "fixed_at": shifts[-1].since if shifts and theme.state == State.FIXED else None,
            "fix_marked_at": theme.fix_marked_at,
            "shifts": shifts,
        }
    )


def why_waiting(cohort: Cohort) -> str | None:
    return why_ungrouped(waiting().filter(cohort=cohort), "The latest calls are being grouped.")


def _shifts(theme: Theme) -> list[ThemeShift]:
    shifts: list[ThemeShift] = []
    for shift in theme.shifts.all():
        related = (each for each in shifts if None in (each.agent, shift.agent) or each.agent == shift.agent)
        was_fixed = any(each.change == "fixed" for each in related)
        shifts.append(
            ThemeShift(
                change="fixed" if shift.fell else "regressed" if was_fixed else "brought",
                agent=shift.agent,
                agent_version=shift.version or None,
                since=shift.since,
                share_before=percent(shift.rate_before),
                share_after=percent(shift.rate_after),
                calls_before=shift.calls_before,
                calls_after=shift.calls_after,
            )
        )
    return shifts
