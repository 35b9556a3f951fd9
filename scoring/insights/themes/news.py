"""The themes that an alert should tell of."""

from datetime import datetime, timedelta

from django.db.models import Q

from cohorts.models import Cohort
from scoring.insights.themes.findings import Severity
from scoring.results.themes.models import SHOWN_FROM, State, Theme


def new_or_regressed(cohort: Cohort, *, since: datetime, watched_from: datetime, calls: int) -> list[Theme]:
    """Those with that many calls since then. One that only came to light in old calls is not new."""
    news = Q(status=State.REGRESSED) | Q(shown_at__gte=max(since, watched_from), severity__gt=Severity.MINOR)
    return [
        theme
        for theme in cohort.themes.to_fix().filter(news).order_by("-calls")
        if _has(theme, calls, call_time__gte=since)
        if theme.status == State.REGRESSED or not _has(theme, SHOWN_FROM, call_time__lt=since - timedelta(days=1))
    ]


def _has(theme: Theme, calls: int, **when: datetime) -> bool:
    return theme.occurrences.filter(**when).values("result").distinct()[:calls].count() >= calls
